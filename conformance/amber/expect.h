// Checks expectations against what buffers hold. Each gives what is wrong, or nothing.

#ifndef DAVIT_CONFORMANCE_AMBER_EXPECT_H_
#define DAVIT_CONFORMANCE_AMBER_EXPECT_H_

#include <optional>
#include <string>

#include "conformance/amber/script.h"

namespace davit::amber {

using Mismatch = std::optional<std::string>;

Mismatch Check(const ExpectValues& expect, const Buffer& buffer);
Mismatch Check(const ExpectColour& expect, const Buffer& buffer);
Mismatch Check(const ExpectBuffer& expect, const Buffer& buffer, const Buffer& reference);

}  // namespace davit::amber

#endif  // DAVIT_CONFORMANCE_AMBER_EXPECT_H_
