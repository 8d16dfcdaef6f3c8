// Runs the links of link.h. Each ends by calling the next with the value at hand, which the calling
// convention keeps in eight vector registers.

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "backends/null/executor/link.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/op.h"

HWY_BEFORE_NAMESPACE();
namespace davit::null::HWY_NAMESPACE {
namespace {

constexpr size_t kStripVectors = 8;
static_assert(kStripVectors == kStripSubgroups * kParts);

// One link's view of the registers.
struct Strip {
  template <typename T>
  HWY_INLINE T* At(size_t offset) const {
    return reinterpret_cast<T*>(registers + offset) + first_lane;
  }

  const Link* link;
  std::byte* registers;
  size_t first_lane;
};

using LinkFunction = void (*)(const Link*, std::byte*, size_t, Words, Words, Words, Words, Words,
                              Words, Words, Words);

// `Work` is made from the strip, and then maps each vector at hand, with its position, to a new
// one.
template <typename Work>
void RunLink(const Link* link, std::byte* registers, size_t first_lane, Words v0, Words v1,
             Words v2, Words v3, Words v4, Words v5, Words v6, Words v7) {
  {
    Work work(Strip{link, registers, first_lane});
    v0 = work(v0, 0);
    v1 = work(v1, 1);
    v2 = work(v2, 2);
    v3 = work(v3, 3);
    v4 = work(v4, 4);
    v5 = work(v5, 5);
    v6 = work(v6, 6);
    v7 = work(v7, 7);
  }
  reinterpret_cast<LinkFunction>(link[1].run)(link + 1, registers, first_lane, v0, v1, v2, v3, v4,
                                              v5, v6, v7);
}

void EndChain(const Link*, std::byte*, size_t, Words, Words, Words, Words, Words, Words, Words,
              Words) {}

const Step* RunChain(const Step* step, Workgroup& workgroup) {
  const Link* const first = workgroup.links + step->detail;
  const auto run = reinterpret_cast<LinkFunction>(first->run);
  const size_t subgroups = workgroup.subgroups;
  for (size_t subgroup = 0; subgroup < subgroups; subgroup += kStripSubgroups) {
    if ((workgroup.active[subgroup] | workgroup.active[subgroup + 1]) == 0) continue;
    const Words zero = Same(0);
    run(first, workgroup.registers, subgroup * kSubgroupSize, zero, zero, zero, zero, zero, zero,
        zero, zero);
  }
  return step + 1;
}

// Stands for a register of halves.
struct HalfBits;

// The two kinds of operand.

template <typename T>
struct Varying {
  using Stored = std::conditional_t<std::is_same_v<T, HalfBits>, uint16_t, T>;

  HWY_INLINE Varying(Strip strip, size_t operand)
      : scalars(strip.At<Stored>(strip.link->operands[operand])) {}

  HWY_INLINE Words operator[](size_t k) const {
    if constexpr (std::is_same_v<T, HalfBits>) {
      return LoadHalves(scalars + k * kWidth);
    } else {
      return LoadWords(scalars + k * kWidth);
    }
  }

  const Stored* scalars;
};

template <typename T>
struct Scalar {
  HWY_INLINE Scalar(Strip strip, size_t operand) {
    T scalar = 0;
    std::memcpy(&scalar, strip.registers + strip.link->operands[operand], sizeof(scalar));
    words = Same(scalar);
  }

  HWY_INLINE Words operator[](size_t /*k*/) const { return words; }

  Words words;
};

// The kinds of work.

template <typename Source>
struct Read {
  HWY_INLINE explicit Read(Strip strip) : source(strip, 0) {}
  HWY_INLINE Words operator()(Words /*value*/, size_t k) const { return source[k]; }

  Source source;
};

template <typename T>
struct Write {
  using Stored = typename Varying<T>::Stored;

  HWY_INLINE explicit Write(Strip strip) : scalars(strip.At<Stored>(strip.link->result)) {}

  HWY_INLINE Words operator()(Words value, size_t k) const {
    if constexpr (std::is_same_v<T, HalfBits>) {
      StoreHalves(value, scalars + k * kWidth);
    } else {
      StoreWords(value, scalars + k * kWidth);
    }
    return value;
  }

  Stored* scalars;
};

template <Op kOp>
struct Unary {
  HWY_INLINE explicit Unary(Strip /*strip*/) {}
  HWY_INLINE Words operator()(Words value, size_t /*k*/) const { return Compute<kOp>(value); }
};

template <Op kOp, typename Second, bool kReversed, bool kSelects = false>
struct Binary {
  HWY_INLINE explicit Binary(Strip strip) : second(strip, 0) {}

  HWY_INLINE Words operator()(Words value, size_t k) const {
    const Words left = kReversed ? second[k] : value;
    const Words right = kReversed ? value : second[k];
    if constexpr (kSelects) {
      return SelectExtreme<kOp>(left, right);
    } else {
      return Compute<kOp>(left, right);
    }
  }

  Second second;
};

template <Op kOp, typename Second, bool kReversed, bool kInverted>
struct Comparison {
  HWY_INLINE explicit Comparison(Strip strip)
      : second(strip, 0), bools(strip.At<uint8_t>(strip.link->result)) {}

  HWY_INLINE Words operator()(Words value, size_t k) {
    const WordMask holds =
        kReversed ? Compare<kOp>(second[k], value) : Compare<kOp>(value, second[k]);
    outcomes.parts[k % kParts] = hn::VecFromMask(kWord, holds);
    if ((k + 1) % kParts == 0) StoreBools(outcomes, kInverted, bools + k / kParts * kSubgroupSize);
    return value;
  }

  Second second;
  uint8_t* bools;
  SubgroupWords outcomes;
};

template <typename Second, typename Third, bool kReversed>
struct Fusion {
  HWY_INLINE explicit Fusion(Strip strip) : second(strip, 0), third(strip, 1) {}

  HWY_INLINE Words operator()(Words value, size_t k) const {
    return kReversed ? Compute<Op::kFma>(second[k], third[k], value)
                     : Compute<Op::kFma>(value, second[k], third[k]);
  }

  Second second;
  Third third;
};

template <typename Second, typename Condition, bool kReversed>
struct Selection {
  HWY_INLINE explicit Selection(Strip strip) : second(strip, 0), condition(strip, 1) {}

  HWY_INLINE Words operator()(Words value, size_t k) const {
    const WordMask fails = condition[k] == Same(0);
    return kReversed ? hn::IfThenElse(fails, value, second[k])
                     : hn::IfThenElse(fails, second[k], value);
  }

  Second second;
  Condition condition;
};

template <typename Work>
LinkHandler LinkFor() {
  const LinkFunction function = RunLink<Work>;
  return reinterpret_cast<LinkHandler>(function);
}

LinkHandler EndLink() { return reinterpret_cast<LinkHandler>(&EndChain); }

LinkHandler ReadingLink(Packing packing) {
  if (packing == Packing::kScalar) return LinkFor<Read<Scalar<uint32_t>>>();
  if (packing == Packing::kBytes) return LinkFor<Read<Varying<uint8_t>>>();
  if (packing == Packing::kSignedBytes) return LinkFor<Read<Varying<int8_t>>>();
  if (packing == Packing::kShorts) return LinkFor<Read<Varying<uint16_t>>>();
  if (packing == Packing::kSignedShorts) return LinkFor<Read<Varying<int16_t>>>();
  if (packing == Packing::kHalves) return LinkFor<Read<Varying<HalfBits>>>();
  return LinkFor<Read<Varying<uint32_t>>>();
}

LinkHandler WritingLink(Packing packing) {
  if (packing == Packing::kBytes) return LinkFor<Write<uint8_t>>();
  if (packing == Packing::kShorts) return LinkFor<Write<uint16_t>>();
  if (packing == Packing::kHalves) return LinkFor<Write<HalfBits>>();
  return LinkFor<Write<uint32_t>>();
}

template <Op kOp, typename Second, bool kReversed>
LinkHandler LinkInOrder(LinkForm form) {
  if constexpr (kOp == Op::kFma) {
    return form.third_is_scalar ? LinkFor<Fusion<Second, Scalar<uint32_t>, kReversed>>()
                                : LinkFor<Fusion<Second, Varying<uint32_t>, kReversed>>();
  } else if constexpr (kOp == Op::kSelect) {
    return form.third_is_scalar ? LinkFor<Selection<Second, Scalar<uint8_t>, kReversed>>()
                                : LinkFor<Selection<Second, Varying<uint8_t>, kReversed>>();
  } else if constexpr (IsComparison(kOp)) {
    if constexpr (kOp != Op::kFLt && kOp != Op::kFLe) {
      if (form.inverted) return LinkFor<Comparison<kOp, Second, kReversed, true>>();
    }
    return LinkFor<Comparison<kOp, Second, kReversed, false>>();
  } else if constexpr (kOp == Op::kFMin || kOp == Op::kFMax) {
    return form.selects ? LinkFor<Binary<kOp, Second, kReversed, true>>()
                        : LinkFor<Binary<kOp, Second, false>>();
  } else {
    return LinkFor<Binary<kOp, Second, kReversed>>();
  }
}

template <Op kOp>
LinkHandler LinkWithOperands(LinkForm form) {
  constexpr bool kHasOrder =
      CanReverse(kOp) || kOp == Op::kFma || kOp == Op::kFMin || kOp == Op::kFMax;
  if (form.reversed) {
    return form.second_is_scalar ? LinkInOrder<kOp, Scalar<uint32_t>, kHasOrder>(form)
                                 : LinkInOrder<kOp, Varying<uint32_t>, kHasOrder>(form);
  }
  return form.second_is_scalar ? LinkInOrder<kOp, Scalar<uint32_t>, false>(form)
                               : LinkInOrder<kOp, Varying<uint32_t>, false>(form);
}

LinkHandler ComputingLink(LinkForm form) {
#define DAVIT_UNARY_CASE(name) \
  case Op::name:               \
    return LinkFor<Unary<Op::name>>();
#define DAVIT_BINARY_CASE(name) \
  case Op::name:                \
    return LinkWithOperands<Op::name>(form);
  switch (form.op) {
    DAVIT_LINK_OPS(DAVIT_UNARY_CASE, DAVIT_BINARY_CASE)
    default:
      return nullptr;
  }
#undef DAVIT_UNARY_CASE
#undef DAVIT_BINARY_CASE
}

}  // namespace
}  // namespace davit::null::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
