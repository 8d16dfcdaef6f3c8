// Absolute paths for tests. Only paths.cc is compiled with them, so that a compiler's cache can
// serve the tests themselves to a clone in another folder.

#ifndef DAVIT_DRIVER_API_TESTING_PATHS_H_
#define DAVIT_DRIVER_API_TESTING_PATHS_H_

namespace davit::test {

extern const char kSourceRoot[];
extern const char kBuildRoot[];
extern const char kLibdavit[];
extern const char kExamplePlugin[];
extern const char kShimPlugin[];
extern const char kNvtxRecorder[];  // Empty without NVTX's headers.

}  // namespace davit::test

#endif  // DAVIT_DRIVER_API_TESTING_PATHS_H_
