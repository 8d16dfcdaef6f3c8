// Fuses multiplies and adds in PTX that was compiled for debugging, which NVRTC leaves apart.

#ifndef DAVIT_DRIVER_API_FRONTEND_CUDA_FUSE_H_
#define DAVIT_DRIVER_API_FRONTEND_CUDA_FUSE_H_

#include <string>

namespace davit::driver {

// It follows the optimiser's rule, so that a checked kernel rounds as it does unchecked: a sum
// takes in a product from its own basic block that only sums use. What only inlining or moving code
// would bring together stays apart. Every line keeps its number, and PTX that cannot be read is
// left as it is.
std::string FuseMultiplyAdds(std::string ptx);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_CUDA_FUSE_H_
