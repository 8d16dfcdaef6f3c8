// Running the suite on devices that check, although some of its kernels are faulty on purpose.

#ifndef DAVIT_CONFORMANCE_INTENDED_FAULTS_H_
#define DAVIT_CONFORMANCE_INTENDED_FAULTS_H_

#include <string>
#include <string_view>
#include <vector>

namespace davit::conformance {

// Whether $DAVIT_CHECK is on, as --check has it.
bool EveryDeviceChecks();

// The kinds of fault that a test has on purpose. `test` is as in --gtest_filter.
std::vector<std::string> IntendedFaults(std::string_view test);

// Devices that are opened from now on ignore these, and what the user asked them to at the start.
void IgnoreFaults(const std::vector<std::string>& kinds);

}  // namespace davit::conformance

#endif  // DAVIT_CONFORMANCE_INTENDED_FAULTS_H_
