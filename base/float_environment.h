// A host may round another way, trap, or flush subnormals to zero. Results may not depend on that.

#ifndef DAVIT_BASE_FLOAT_ENVIRONMENT_H_
#define DAVIT_BASE_FLOAT_ENVIRONMENT_H_

#include <cfenv>

namespace davit {

// Gives this thread the default floating-point environment, and afterwards the one it had.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_ = {};
};

}  // namespace davit

#endif  // DAVIT_BASE_FLOAT_ENVIRONMENT_H_
