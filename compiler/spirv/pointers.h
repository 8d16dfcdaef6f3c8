// Pointers: access chains, and pointers as values.
//
// As a value, a device address is one i64. Any other pointer is an i32 tag, which names its object
// and is zero for null, and a signed i64 offset in bytes. An access through one is a switch on the
// tag with an ordinary, checked access for each object that it may name.

#ifndef DAVIT_COMPILER_SPIRV_POINTERS_H_
#define DAVIT_COMPILER_SPIRV_POINTERS_H_

#include <cstdint>

#include "compiler/spirv/context.h"

namespace davit::spirv {

constexpr uint32_t TagOf(uint32_t object) { return object + 1; }

// The pointer as a value, and back. `id` is the value's.
ir::Values EncodePointer(Context& context, const Pointer& pointer);
Pointer DecodePointer(Context& context, Id id, const Item& item);

// An index is unsigned once it has 32 bits: a negative one is then simply out of range.
ir::Value IndexAt(Context& context, Id id);

// An i64 offset within an object. It stops far outside any, so that it cannot wrap back in.
ir::Value BoundedProduct(ir::Builder& builder, ir::Value index, uint64_t stride, bool is_signed);

// An i64: the device address, or the bytes from the start of the object.
ir::Value ByteOffset(ir::Builder& builder, const Pointer& pointer);

// Returns false for an instruction that neither makes nor compares pointers.
bool TranslatePointers(Context& context, const Instruction& instruction);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_POINTERS_H_
