// Writes a sweep's kernel as SPIR-V assembly. Every value travels as two 32-bit words, so a sweep
// needs no capability but those of the types that it is about.

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "conformance/sweep/operation.h"
#include "conformance/sweep/sweep.h"
#include "davit/davit.hpp"

namespace davit::sweep {
namespace {

constexpr const char* kHeader = R"(%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id
OpExecutionMode %main LocalSize 64 1 1
)";

constexpr const char* kDecorations = R"(OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %slots ArrayStride 8
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %inputs DescriptorSet 0
OpDecorate %inputs Binding 0
OpDecorate %results DescriptorSet 0
OpDecorate %results Binding 1
)";

constexpr const char* kDeclarations = R"(%void = OpTypeVoid
%bool = OpTypeBool
%function = OpTypeFunction %void
%slot = OpTypeVector %int32 2
%ids = OpTypeVector %int32 3
%slots = OpTypeRuntimeArray %slot
%block = OpTypeStruct %slots
%block_pointer = OpTypePointer StorageBuffer %block
%slot_pointer = OpTypePointer StorageBuffer %slot
%ids_pointer = OpTypePointer Input %ids
%id = OpVariable %ids_pointer Input
%inputs = OpVariable %block_pointer StorageBuffer
%results = OpVariable %block_pointer StorageBuffer
)";

Type IntegerLike(Type type) { return {amber::Kind::kUnsigned, type.bytes}; }

// Code that makes $r, of `type`, from the slot $slot; and code that makes $slot from $r.
std::string FromSlot(Type type) {
  if (type.bytes == 8) return "$r = OpBitcast $R $slot\n";
  const std::string narrow = type.bytes == 4 ? "OpCopyObject" : "OpUConvert";
  return "$word = OpCompositeExtract %int32 $slot 0\n$bits = " + narrow + " %" +
         NameOf(IntegerLike(type)) + " $word\n$r = OpBitcast $R $bits\n";
}

std::string ToSlot(Type type) {
  if (type.bytes == 8) return "$slot = OpBitcast %slot $r\n";
  const std::string widen = type.bytes == 4 ? "OpCopyObject" : "OpUConvert";
  return "$bits = OpBitcast %" + NameOf(IntegerLike(type)) + " $r\n$word = " + widen +
         " %int32 $bits\n$slot = OpCompositeConstruct %slot $word %0\n";
}

// The execution mode, for each width that `sizes` has.
std::string Modes(const std::string& mode, uint32_t sizes) {
  std::string text;
  for (const uint32_t bytes : {2, 4, 8}) {
    if ((sizes & bytes) == 0) continue;
    text += "OpExecutionMode %main " + mode + " " + std::to_string(8 * bytes) + "\n";
  }
  return text;
}

class Assembler {
 public:
  explicit Assembler(const Sweep& sweep) : sweep_(sweep) {}

  // Each variant is a case of a switch, and they share one store for each operation. With a store
  // for each result, ptxas takes many seconds over a kernel.
  std::string Assemble() {
    body_ << "%xyz = OpLoad %ids %id\n%x = OpCompositeExtract %int32 %xyz 0\n"
          << "%row = OpUDiv %int32 %x " << Word(sweep_.variants.size()) << "\n"
          << "%variant = OpUMod %int32 %x " << Word(sweep_.variants.size()) << "\n"
          << "%first_input = OpIMul %int32 %row " << Word(3) << "\n"
          << "%first_result = OpIMul %int32 %x " << Word(sweep_.operations.size()) << "\n";
    const Names loaded = {{"a", Load(0)}, {"b", Load(1)}, {"c", Load(2)}};
    body_ << "OpSelectionMerge %merge None\nOpSwitch %variant %case0";
    for (size_t i = 1; i < sweep_.variants.size(); ++i) body_ << " " << i << " %case" << i;
    body_ << "\n";
    std::vector<std::string> sources(sweep_.operations.size());
    for (size_t i = 0; i < sweep_.variants.size(); ++i) Case(i, loaded, sources);
    body_ << "%merge = OpLabel\n";
    for (size_t i = 0; i < sources.size(); ++i) {
      body_ << "%result" << i << " = OpPhi %" << NameOf(sweep_.operations[i].result) << sources[i]
            << "\n";
    }
    for (size_t i = 0; i < sources.size(); ++i) Store(i);
    return Module();
  }

 private:
  using Names = std::map<std::string, std::string>;

  std::string Word(uint64_t value) {
    words_.insert(value);
    return "%" + std::to_string(value);
  }

  // Appends code with its $ names replaced, and gives the id of its $r.
  std::string Emit(const std::string& code, Names names, Type result) {
    names["T"] = "%" + NameOf(sweep_.type);
    names["R"] = "%" + NameOf(result);
    for (auto next = code.begin(); next != code.end();) {
      const auto sign = std::find(next, code.end(), '$');
      body_ << std::string(next, sign);
      if (sign == code.end()) break;
      next =
          std::find_if(sign + 1, code.end(), [](unsigned char c) { return std::isalnum(c) == 0; });
      const std::string name(sign + 1, next);
      if (!names.contains(name)) {
        names[name] = "%v" + std::to_string(ids_++);
        if (name.starts_with("exact")) exact_ << "OpDecorate " << names[name] << " NoContraction\n";
      }
      body_ << names[name];
    }
    return names["r"];
  }

  std::string Load(uint32_t operand) {
    return Emit("$i = OpIAdd %int32 %first_input " + Word(operand) +
                    "\n$place = OpAccessChain %slot_pointer %inputs %0 $i\n"
                    "$slot = OpLoad %slot $place\n" +
                    FromSlot(sweep_.type),
                {}, sweep_.type);
  }

  std::string Constant(uint64_t bits) {
    return Emit("$slot = OpCompositeConstruct %slot " + Word(bits & UINT32_MAX) + " " +
                    Word(bits >> 32) + "\n" + FromSlot(sweep_.type),
                {}, sweep_.type);
  }

  // Adds each operation's result to the sources of its phi.
  void Case(size_t variant, Names operands, std::vector<std::string>& sources) {
    const std::string label = "%case" + std::to_string(variant);
    body_ << label << " = OpLabel\n";
    size_t operand = 0;
    for (auto& [name, id] : operands) {
      if (const auto& bits = sweep_.variants[variant].at(operand++)) id = Constant(*bits);
    }
    for (size_t i = 0; i < sources.size(); ++i) {
      const Operation& operation = sweep_.operations[i];
      sources[i] += " " + Emit(operation.code + "\n", operands, operation.result) + " " + label;
    }
    body_ << "OpBranch %merge\n";
  }

  void Store(size_t index) {
    const Type type = sweep_.operations[index].result;
    Emit(ToSlot(type) + "$i = OpIAdd %int32 %first_result " + Word(index) +
             "\n$place = OpAccessChain %slot_pointer %results %0 $i\nOpStore $place $slot\n",
         {{"r", "%result" + std::to_string(index)}}, type);
  }

  std::string Module() const {
    std::ostringstream text;
    std::ostringstream types;
    text << "OpCapability Shader\n";
    for (const Type type : sweep_.Types()) {
      const std::string kind = IsFloat(type) ? "Float" : "Int";
      if (type.bytes != 4) text << "OpCapability " << kind << Width(type) << "\n";
      types << "%" << NameOf(type) << " = OpType" << kind << " " << Width(type)
            << (IsFloat(type) ? "\n" : " 0\n");
    }
    const Controls controls = sweep_.controls;
    if (controls.toward_zero != 0) text << "OpCapability RoundingModeRTZ\n";
    if (controls.flush != 0) text << "OpCapability DenormFlushToZero\n";
    if ((controls.toward_zero | controls.flush) != 0)
      text << "OpExtension \"SPV_KHR_float_controls\"\n";
    text << kHeader << Modes("RoundingModeRTZ", controls.toward_zero)
         << Modes("DenormFlushToZero", controls.flush) << kDecorations << exact_.str()
         << types.str() << kDeclarations << "%pair = OpTypeStruct %" << NameOf(sweep_.type) << " %"
         << NameOf(sweep_.type) << "\n";
    if (IsFloat(sweep_.type)) {
      text << "%vector = OpTypeVector %" << NameOf(sweep_.type) << " 3\n%scaled = OpTypeStruct %"
           << NameOf(sweep_.type) << " %int32\n";
    }
    for (const uint64_t word : words_)
      text << "%" << word << " = OpConstant %int32 " << word << "\n";
    text << "%main = OpFunction %void None %function\n%entry = OpLabel\n"
         << body_.str() << "OpReturn\nOpFunctionEnd\n";
    return text.str();
  }

  const Sweep& sweep_;
  std::set<uint64_t> words_ = {0, 1, 9, 17, 33, 65};  // Operations may use these by name.
  size_t ids_ = 0;
  std::ostringstream exact_;
  std::ostringstream body_;
};

std::string OperandList(int count) {
  return std::string(" $a $b $c", 3 * static_cast<size_t>(count));
}

}  // namespace

std::string Apply(const std::string& instruction, int count) {
  const bool core = instruction.starts_with("Op");
  return "$r = " + (core ? instruction + " $R" : "OpExtInst $R %glsl " + instruction) +
         OperandList(count);
}

std::string Predicate(const std::string& instruction, int count) {
  return "$holds = " + instruction + " %bool" + OperandList(count) +
         "\n$r = OpSelect $R $holds %1 %0";
}

std::vector<Type> Sweep::Types() const {
  std::vector<Type> used = {kInt32, type};
  for (const Operation& operation : operations) used.push_back(operation.result);
  const auto is_used = [&](Type each) { return std::ranges::count(used, each) != 0; };
  // A half reaches its slot through a 16-bit integer.
  if (is_used({amber::Kind::kFloat, 2})) used.push_back({amber::Kind::kUnsigned, 2});
  if (controls.toward_zero != 0 || controls.flush != 0) used.push_back(IntegerLike(type));
  std::vector<Type> types;
  for (const Type each : kTypes) {
    if (is_used(each)) types.push_back(each);
  }
  return types;
}

Program Sweep::Compile() const {
  return Program::from_source(Assembler(*this).Assemble(), name + ".spvasm",
                              {.spirv_version = 0x10300});
}

}  // namespace davit::sweep
