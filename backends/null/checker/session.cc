#include "backends/null/checker/session.h"

namespace davit::null::check {

Session::Session(const Options& options) : options_(options) {}

}  // namespace davit::null::check
