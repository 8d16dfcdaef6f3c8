// The smallest host: saxpy KERNEL runs saxpy.comp on the backend in $DAVIT_BACKEND, or the best
// one.

#include <davit/davit.hpp>
#include <exception>
#include <iostream>
#include <vector>

int main(int argc, char** argv) try {
  const auto device = davit::Device::open();
  const auto program = davit::Program::from_file(argc > 1 ? argv[1] : "saxpy.comp");
  const auto pipeline = device.create_pipeline(program);

  const std::vector<float> x = {1, 2, 3, 4};
  const std::vector<float> y = {10, 20, 30, 40};
  const davit::LaunchPlan launch = {.element_count = x.size(),
                                    .parameters = pipeline.parameters({{"a", 2.0}})};
  const auto outputs = davit::dispatch(pipeline, launch, {x, y});

  for (const float value : outputs["result"].as<float>()) std::cout << value << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
