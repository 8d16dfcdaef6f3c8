// Describes a block to the host: its names, its sizes and, for parameters, its members.

#ifndef DAVIT_COMPILER_SPIRV_REFLECTION_H_
#define DAVIT_COMPILER_SPIRV_REFLECTION_H_

#include <vector>

#include "compiler/interface.h"
#include "compiler/spirv/binary.h"
#include "compiler/spirv/data_type.h"

namespace davit::spirv {

// All that the declaration tells; the rest depends on what the kernel does.
compiler::Interface::Binding DescribeBuffer(const Binary& binary, Id variable,
                                            const DataType& block, bool uniform);

// For two variables on one binding. Any size that suits a runtime array of either suits the result.
void MergeAlias(compiler::Interface::Binding& binding, const compiler::Interface::Binding& alias);

std::vector<compiler::Interface::Parameter> DescribeParameters(const Binary& binary,
                                                               const DataType& block);

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_REFLECTION_H_
