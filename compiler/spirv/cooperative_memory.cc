// Loads and stores of cooperative matrices, as ordinary accesses of each lane.
//
// In memory a matrix is rows, a stride apart: its own rows, or its columns. It moves in units that
// are checked one by one. They are words where tiles can move whole, and else elements.

#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/ir/lanes.h"
#include "compiler/ir/tiles.h"
#include "compiler/spirv/checks.h"
#include "compiler/spirv/cooperative_matrix.h"
#include "compiler/spirv/memory.h"
#include "compiler/spirv/pointers.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

constexpr uint32_t kWordUnit = 4;

// A number of rows down and of units along. As a place, it has a part that differs between lanes.
template <typename T>
struct RowsAndUnits {
  T rows;
  T units;
};
using LanePart = RowsAndUnits<ir::Value>;
using FixedPart = RowsAndUnits<uint32_t>;

// What the instruction says, once its pointer has one object.
struct MatrixInMemory {
  Tiling tiling;
  bool rows_are_lines = false;
  ir::Value stride;
  uint64_t stride_bytes = 0;  // For each of `stride`.
  ir::Value index;
  ir::Access access;
};

// The places in a matrix's memory. Its start and its stride are rounded down to whole units.
class MatrixPlaces {
 public:
  struct Place {
    ir::Value index;
    ir::Access access;
  };

  MatrixPlaces(ir::Builder& builder, const MatrixInMemory& matrix, uint32_t unit)
      : builder_(builder),
        access_(matrix.access),
        space_(builder.module().objects[access_.object].space),
        type_(ir::IsDeviceMemory(space_) ? ir::Type::kI64 : ir::Type::kI32),
        unit_(unit),
        stride_(InUnits(matrix.stride, matrix.stride_bytes, 0)) {
    const uint64_t odd_bytes = access_.offset % ir::kTileLineBytes;
    access_.offset -= odd_bytes;
    if (is_address()) {
      start_ = builder.Emit(ir::Op::kAnd, Sum(matrix.index, Number(odd_bytes)),
                            Number(0 - uint64_t{unit}));
    } else {
      start_ = InUnits(matrix.index, access_.stride, odd_bytes);
      access_.stride = unit;
    }
  }

  // What is common to all matrices with one stride is summed first, so that they share it.
  Place At(LanePart lane, FixedPart fixed) const {
    ir::Value units = Sum(Product(stride_, Widened(lane.rows)), Widened(lane.units));
    units = Sum(units, Product(stride_, Number(fixed.rows)));
    Place place = {Sum(is_address() ? Product(units, Number(unit_)) : units, start_), access_};
    place.access.offset += uint64_t{fixed.units} * unit_;
    place.access.extent = place.access.offset + unit_;
    return place;
  }

  // Whether units of twice the size would give the same places, and the same checks.
  ir::Value AllowsPairs() const {
    const auto is_even = [&](ir::Value count, uint32_t one) {
      const ir::Value low = builder_.Resize(ir::Type::kI32, count, /*is_signed=*/false);
      return builder_.Emit(ir::Op::kEq, builder_.Emit(ir::Op::kAnd, low, builder_.Word(one)),
                           builder_.Word(0));
    };
    const ir::Value common =
        is_address() ? builder_.Bool(true) : is_even(builder_.Size(access_.object), unit_);
    return builder_.Emit(ir::Op::kAnd, builder_.Emit(ir::Op::kAnd, common, is_even(stride_, 1)),
                         is_even(start_, is_address() ? unit_ : 1));
  }

 private:
  bool is_address() const { return space_ == ir::Space::kAddressed; }
  ir::Value Number(uint64_t number) const { return builder_.Constant(type_, number); }
  ir::Value Widened(ir::Value value) const {
    return builder_.Resize(type_, value, /*is_signed=*/false);
  }
  ir::Value Sum(ir::Value left, ir::Value right) const {
    return builder_.Emit(ir::Op::kAdd, left, right);
  }
  ir::Value Product(ir::Value left, ir::Value right) const {
    return builder_.Emit(ir::Op::kMul, left, right);
  }

  // `count * bytes + more_bytes`. In a buffer it cannot wrap, even times the most rows.
  ir::Value InUnits(ir::Value count, uint64_t bytes, uint64_t more_bytes) const {
    const uint64_t common = std::gcd(bytes, uint64_t{unit_});
    if (bytes == common && more_bytes == 0 && builder_.TypeOf(count) == ir::Type::kI32) {
      return Widened(
          builder_.Emit(ir::Op::kUDiv, count, builder_.Constant(ir::Type::kI32, unit_ / common)));
    }
    const ir::Value product =
        type_ == ir::Type::kI64
            ? BoundedProduct(builder_, count, bytes / common, /*is_signed=*/false)
            : Product(Widened(count), Number(bytes / common));
    return builder_.Emit(ir::Op::kUDiv, Sum(product, Number(more_bytes / common)),
                         Number(unit_ / common));
  }

  ir::Builder& builder_;
  ir::Access access_;
  const ir::Space space_;
  const ir::Type type_;
  const uint32_t unit_;
  const ir::Value stride_;
  ir::Value start_;  // In units; but an address is in bytes.
};

class MatrixMover {
 public:
  MatrixMover(Context& context, const MatrixInMemory& matrix)
      : context_(context),
        builder_(context.builder()),
        matrix_(matrix),
        tiling_(matrix.tiling),
        space_(builder_.module().objects[matrix.access.object].space),
        in_words_(tiling_.is_packed() && !tiling_.is_padded() &&
                  (matrix.rows_are_lines || tiling_.element != ir::Type::kI8)),
        places_(builder_, matrix, in_words_ ? kWordUnit : ir::BytesOf(tiling_.element)),
        own_{ir::OwnLine(builder_), ir::OwnQuarter(builder_)} {}

  ir::Values Load() {
    if (!in_words_) return PackElements(builder_, tiling_, LoadElements());
    ir::Values tiles;
    if (space_ == ir::Space::kWorkgroup && matrix_.access.scope == ir::Scope::kNone) {
      while (tiles.size() < tiling_.tiles()) {
        const ir::Values more = LoadAndSpread(static_cast<uint32_t>(tiles.size()));
        tiles.insert(tiles.end(), more.begin(), more.end());
      }
      return tiles;
    }
    for (uint32_t tile = 0; tile < tiling_.tiles(); ++tile) {
      tiles.push_back(Read(ir::Type::kI32, places_.At(own_, CornerOf(tile))));
    }
    for (ir::Value& tile : tiles) tile = Turned(tile);
    return tiles;
  }

  void Store(const ir::Values& scalars) {
    if (in_words_) {
      for (uint32_t tile = 0; tile < tiling_.tiles(); ++tile) {
        Write(places_.At(own_, CornerOf(tile)), Turned(scalars.at(tile)));
      }
      return;
    }
    const ir::Values elements = UnpackElements(builder_, tiling_, scalars);
    // Lone words would write each sector of device memory in two halves.
    const bool gains_by_pairs = ir::BytesOf(tiling_.element) == kWordUnit &&
                                matrix_.rows_are_lines && !tiling_.is_padded() &&
                                ir::IsDeviceMemory(space_) &&
                                matrix_.access.scope == ir::Scope::kNone;
    builder_.If(
        gains_by_pairs ? places_.AllowsPairs() : builder_.Bool(false),
        [&] { return StorePairs(elements); }, [&] { return StoreElements(elements); });
  }

 private:
  using Place = MatrixPlaces::Place;

  // The checker has one verdict for an access, and only some of a word's elements may be written.
  // They keep the word's extent, so they take place or not together.
  bool splits_words() const { return in_words_ && context_.checks() != nullptr; }

  ir::Value Read(ir::Type type, Place place) {
    if (!splits_words()) return LoadScalar(context_, type, place.index, place.access);
    ir::Values elements;
    for (uint32_t number = 0; number < tiling_.run(); ++number) {
      elements.push_back(LoadScalar(context_, tiling_.element, place.index, place.access));
      place.access.offset += ir::BytesOf(tiling_.element);
      place.access.alignment = 0;
    }
    return PackElements(builder_, tiling_, elements)[0];
  }

  void Write(Place place, ir::Value value) {
    if (!splits_words()) return StoreScalar(context_, place.index, place.access, value);
    for (const ir::Value element : UnpackElements(builder_, tiling_, {value})) {
      StoreScalar(context_, place.index, place.access, element);
      place.access.offset += ir::BytesOf(tiling_.element);
      place.access.alignment = 0;
    }
  }

  // In units that each hold a lane's part of one tile.
  FixedPart CornerOf(uint32_t number) const {
    const Tiling::Tile tile = tiling_.TileAt(number);
    if (matrix_.rows_are_lines)
      return {tile.across * ir::kTileLines, tile.along * ir::kLanesPerLine};
    return {tile.along * ir::kTileLines, tile.across * ir::kLanesPerLine};
  }

  // Between a tile of the matrix and a tile of memory.
  ir::Value Turned(ir::Value tile) {
    return matrix_.rows_are_lines ? tile : ir::OnTiles(builder_, ir::Op::kTranspose, {tile}, 1)[0];
  }

  // How many tiles from `first` on lie so that each bit of a tile's number adds a fixed step.
  uint32_t CountRegularTiles(uint32_t first) const {
    const FixedPart corner = CornerOf(first);
    const auto follows = [&](uint32_t skip) {
      return first + skip < tiling_.tiles() && CornerOf(first + skip).rows >= corner.rows &&
             CornerOf(first + skip).units >= corner.units;
    };
    if (!follows(1)) return 1;
    if (!follows(2) || !follows(3)) return 2;
    const FixedPart second = CornerOf(first + 1);
    const FixedPart third = CornerOf(first + 2);
    const FixedPart fourth = CornerOf(first + 3);
    return corner.rows + fourth.rows == second.rows + third.rows &&
                   corner.units + fourth.units == second.units + third.units
               ? 4
               : 2;
  }

  // Each lane loads a whole line of some tile. A GPU does that and the spread in one instruction.
  ir::Values LoadAndSpread(uint32_t first) {
    const uint32_t count = CountRegularTiles(first);
    const FixedPart corner = CornerOf(first);
    const ir::Value lane = ir::LaneIndex(builder_);
    LanePart line = {builder_.Emit(ir::Op::kURem, lane, builder_.Word(ir::kTileLines)),
                     builder_.Word(0)};
    for (uint32_t skip = 1; skip < count; skip *= 2) {
      const ir::Value bit = builder_.Emit(
          ir::Op::kAnd, builder_.Emit(ir::Op::kUDiv, lane, builder_.Word(skip * ir::kTileLines)),
          builder_.Word(1));
      const auto step = [&](ir::Value& part, uint32_t size) {
        part = builder_.Emit(ir::Op::kAdd, part,
                             builder_.Emit(ir::Op::kMul, bit, builder_.Word(size)));
      };
      step(line.rows, CornerOf(first + skip).rows - corner.rows);
      step(line.units, CornerOf(first + skip).units - corner.units);
    }
    Place place = places_.At(line, corner);
    ir::Values words;
    for (uint32_t word = 0; word < ir::kLanesPerLine; ++word) {
      words.push_back(Read(ir::Type::kI32, place));
      place.access.offset += kWordUnit;
      place.access.extent += kWordUnit;
    }
    return ir::OnTiles(builder_,
                       matrix_.rows_are_lines ? ir::Op::kSpread : ir::Op::kSpreadTransposed, words,
                       count);
  }

  Place PlaceOfElement(uint32_t number) {
    const Tiling::Tile tile = tiling_.TileAt(number / tiling_.run());
    LanePart lane = {own_.rows,
                     builder_.Emit(ir::Op::kMul, own_.units, builder_.Word(tiling_.run()))};
    FixedPart fixed = {tile.across * ir::kTileLines,
                       tile.along * tiling_.tile_length() + number % tiling_.run()};
    if (!matrix_.rows_are_lines) {
      std::swap(lane.rows, lane.units);
      std::swap(fixed.rows, fixed.units);
    }
    return places_.At(lane, fixed);
  }

  ir::Values LoadElements() {
    ir::Values elements;
    for (uint32_t number = 0; number < tiling_.elements(); ++number) {
      elements.push_back(builder_.If(
          IsWithinMatrix(builder_, tiling_, number),
          [&] { return ir::Values{Read(tiling_.element, PlaceOfElement(number))}; },
          [&] { return ir::Values{builder_.Constant(tiling_.element, 0)}; })[0]);
    }
    return elements;
  }

  // These two give no values, as the branches of an `if`.
  ir::Values StoreElements(const ir::Values& elements) {
    for (uint32_t number = 0; number < tiling_.elements(); ++number) {
      const auto store = [&] {
        Write(PlaceOfElement(number), elements.at(number));
        return ir::Values{};
      };
      builder_.If(IsWithinMatrix(builder_, tiling_, number), store, [] { return ir::Values{}; });
    }
    return {};
  }

  ir::Values StorePairs(const ir::Values& elements) {
    const MatrixPlaces pairs(builder_, matrix_, 2 * kWordUnit);
    for (uint32_t number = 0; number < tiling_.elements(); number += 2) {
      Place place = pairs.At(own_, CornerOf(number / 2));
      if (space_ == ir::Space::kAddressed) place.access.alignment = 2 * kWordUnit;
      Write(place, elements.at(number));
      place.access.offset += kWordUnit;
      place.access.alignment = 0;
      Write(place, elements.at(number + 1));
    }
    return {};
  }

  Context& context_;
  ir::Builder& builder_;
  const MatrixInMemory& matrix_;
  const Tiling& tiling_;
  const ir::Space space_;
  const bool in_words_;
  const MatrixPlaces places_;
  const LanePart own_;
};

// The layout, the stride and the memory operands are the words from `layout_word` on.
ir::Values MoveMatrix(Context& context, const Instruction& instruction, const DataType& type,
                      Pointer pointer, size_t layout_word,
                      absl::FunctionRef<ir::Values(MatrixMover&)> move) {
  constexpr uint64_t kColumnMajor = 1;
  const uint64_t layout = context.ConstantAt(instruction[layout_word]);
  if (layout > kColumnMajor) {
    RefuseUnsupported(absl::StrCat("cooperative matrix layout ", layout,
                                   ", which is neither row- nor column-major,"));
  }
  ApplyMemoryOperands(context, instruction, layout_word + 2, pointer);
  MatrixInMemory matrix = {
      .tiling = TilingOf(type),
      .rows_are_lines = (layout == kColumnMajor) == type.tiling.lines_are_columns,
      .stride = context.Scalar(instruction[layout_word + 1]),
      .stride_bytes = pointer.view.type->packed_bytes};
  // Which lane moves an element is the compiler's choice, so all of them are ordered with it.
  using Site = Checks::Site;
  Checks* checks = context.checks();
  if (checks != nullptr) {
    const bool stores = instruction.op() == kOpCooperativeMatrixStore;
    checks->CheckUse(matrix.stride, Site::Use::kAddress);
    checks->Add({.kind = Site::Kind::kSubgroupBarrier});
    checks->Reach(pointer, {.action = stores ? Site::Action::kWrite : Site::Action::kRead,
                            .has_outermost = false});
  }
  ir::Values results = AtAddress(context, pointer, [&](ir::Value index, ir::Access access) {
    context.SpendOn(type);
    if (pointer.view.coherent)
      access.scope = CoherentScope(context.module().objects[access.object].space);
    matrix.index = index;
    matrix.access = access;
    MatrixMover mover(context, matrix);
    return move(mover);
  });
  if (checks != nullptr) checks->Add({.kind = Site::Kind::kSubgroupBarrier});
  return results;
}

}  // namespace

void TranslateMatrixLoad(Context& context, const Instruction& load) {
  context.Define(load,
                 MoveMatrix(context, load, context.Type(load.type()), context.PointerAt(load[3]), 4,
                            [](MatrixMover& mover) { return mover.Load(); }));
}

void TranslateMatrixStore(Context& context, const Instruction& store) {
  const ir::Values scalars = context.Scalars(store[2]);
  MoveMatrix(context, store, *context.Get(store[2]).type, context.PointerAt(store[1]), 3,
             [&](MatrixMover& mover) {
               mover.Store(scalars);
               return ir::Values{};
             });
}

}  // namespace davit::spirv
