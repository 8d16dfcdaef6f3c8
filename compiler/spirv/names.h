// The specification's names for SPIR-V's numbers, generated from its grammar.

#ifndef DAVIT_COMPILER_SPIRV_NAMES_H_
#define DAVIT_COMPILER_SPIRV_NAMES_H_

#include <spirv/unified1/spirv.hpp11>

namespace davit::spirv {

const char* NameOf(spv::Op value);
const char* NameOf(spv::BuiltIn value);
const char* NameOf(spv::Capability value);
const char* NameOf(spv::ExecutionMode value);
const char* NameOf(spv::StorageClass value);

// The first extension that offers it; empty if none does, or if it is unknown.
const char* ExtensionOf(spv::Capability value);

// The chapter that an instruction is in, such as "Image".
const char* ClassOf(spv::Op value);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_NAMES_H_
