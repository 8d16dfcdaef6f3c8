#include "driver_api/testing/paths.h"

namespace davit::test {

const char kSourceRoot[] = SOURCE_ROOT;
const char kBuildRoot[] = BUILD_ROOT;
const char kLibdavit[] = LIBDAVIT;
const char kExamplePlugin[] = EXAMPLE_PLUGIN;
const char kShimPlugin[] = SHIM_PLUGIN;
const char kNvtxRecorder[] = NVTX_RECORDER;

}  // namespace davit::test
