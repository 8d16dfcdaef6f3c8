#include "tools/davit/bench/twin.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "tools/davit/bench/contenders.h"
#include "tools/davit/bench/embedded.h"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/raw_cuda.h"
#include "tools/davit/bench/workload.h"

namespace davit::cli {
namespace {

std::string_view TwinsFatbin() { return EmbeddedFile("twins.fatbin"); }

// The primary context stays current for as long as this lives, as it does in a CUDA program.
class Twin : public Contender {
 public:
  Twin(uint32_t ordinal, const Workload& workload, Pattern pattern)
      : Contender(pattern == Pattern::kHostToHost ? "textbook CUDA" : "nvcc, raw driver"),
        workload_(&workload),
        pattern_(pattern),
        scalars_(workload.twin_arguments),
        output_(workload.BlankOutput()) {
    EnterContext(static_cast<int>(ordinal));
    RawCuda::Handle module = nullptr;
    cuda_.load_module(&module, TwinsFatbin().data());
    module_owner_ = cuda_.unload_module.Later(module);
    cuda_.get_function(&function_, module, workload.kernel.c_str());
    cuda_.create_stream(&stream_, RawCuda::kNonBlockingStream);
    stream_owner_ = cuda_.destroy_stream.Later(stream_);

    for (const Workload::Words& input : workload.inputs) AddBuffer(input);
    AddBuffer(output_);
    cuda_.synchronize(stream_);
    for (RawCuda::Address& buffer : buffers_) arguments_.push_back(&buffer);
    for (uint32_t& scalar : scalars_) arguments_.push_back(&scalar);
  }

  void Run(uint32_t repeats) override {
    for (uint32_t left = repeats; left > 0; --left) {
      if (pattern_ == Pattern::kHostToHost) UploadInputs();
      cuda_.launch(function_, workload_->groups, 1, 1, workload_->group_size, 1, 1, 0, stream_,
                   arguments_.data(), nullptr);
      if (pattern_ == Pattern::kHostToHost) DownloadOutput();
      if (pattern_ != Pattern::kQueued || left == 1) cuda_.synchronize(stream_);
    }
  }

  Workload::Words ReadOutput() override {
    if (pattern_ != Pattern::kHostToHost) DownloadOutput();
    cuda_.synchronize(stream_);
    return output_;
  }

 private:
  void EnterContext(int ordinal) {
    cuda_.initialize(0);
    int device = 0;
    cuda_.get_device(&device, ordinal);
    cuda_.retain_context(&context_, device);
    context_owner_ = cuda_.release_context.Later(device);
    cuda_.push_context(context_);
    current_owner_ = cuda_.pop_context.Later(&context_);
  }

  void AddBuffer(std::span<const uint32_t> words) {
    cuda_.allocate(&buffers_.emplace_back(), words.size_bytes());
    buffer_owners_.push_back(cuda_.free.Later(buffers_.back()));
    cuda_.upload(buffers_.back(), words.data(), words.size_bytes(), stream_);
  }

  void UploadInputs() {
    for (size_t i = 0; i < workload_->inputs.size(); ++i) {
      const std::span<const uint32_t> input = workload_->inputs[i];
      cuda_.upload(buffers_[i], input.data(), input.size_bytes(), stream_);
    }
  }

  void DownloadOutput() {
    cuda_.download(output_.data(), buffers_.back(), std::span(output_).size_bytes(), stream_);
  }

  RawCuda cuda_;
  const Workload* workload_;
  Pattern pattern_;
  Workload::Words scalars_;
  Workload::Words output_;
  RawCuda::Handle context_ = nullptr;
  RawCuda::Handle function_ = nullptr;
  RawCuda::Handle stream_ = nullptr;
  std::vector<RawCuda::Address> buffers_;
  std::vector<void*> arguments_;

  // Released last to first, so the context outlasts what is in it.
  std::shared_ptr<void> context_owner_;
  std::shared_ptr<void> current_owner_;
  std::shared_ptr<void> module_owner_;
  std::shared_ptr<void> stream_owner_;
  std::vector<std::shared_ptr<void>> buffer_owners_;
};

}  // namespace

bool HasTwins() { return !TwinsFatbin().empty(); }

std::unique_ptr<Contender> TwinContender(uint32_t ordinal, const Workload& workload,
                                         Pattern pattern) {
  return std::make_unique<Twin>(ordinal, workload, pattern);
}

}  // namespace davit::cli
