// histogram KERNEL FILE: counts a file's bytes with histogram.comp, checks the counts against a
// plain loop, and prints a summary. The file may be of any size, as it is read piece by piece.

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <davit/davit.hpp>
#include <exception>
#include <functional>
#include <iomanip>
#include <iostream>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace {

using Histogram = std::array<uint64_t, 256>;

constexpr size_t kPieceBytes = size_t{16} << 20;
constexpr size_t kBytesPerThread = 256;

void AddPiece(const davit::Pipeline& pipeline, std::span<const uint8_t> piece, Histogram& total) {
  const davit::LaunchPlan launch = {.element_count = piece.size() / kBytesPerThread + 1};
  const davit::Outputs outputs = davit::dispatch(pipeline, launch, {piece});
  const std::span<const uint32_t> bins = outputs["bins"].as<uint32_t>();

  Histogram expected = {};
  for (const uint8_t byte : piece) ++expected[byte];
  if (!std::ranges::equal(bins, expected)) {
    throw std::runtime_error("the kernel's counts differ from a plain loop's");
  }
  std::ranges::transform(total, bins, total.begin(), std::plus());
}

Histogram CountFile(const davit::Pipeline& pipeline, const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw std::system_error(errno, std::generic_category(), path);
  Histogram total = {};
  std::vector<uint8_t> piece(kPieceBytes);
  while (std::feof(file.get()) == 0) {
    const size_t size = std::fread(piece.data(), 1, piece.size(), file.get());
    if (std::ferror(file.get()) != 0) throw std::system_error(errno, std::generic_category(), path);
    AddPiece(pipeline, {piece.data(), size}, total);
  }
  return total;
}

void PrintSummary(const std::string& path, const Histogram& counts) {
  const uint64_t size = std::accumulate(counts.begin(), counts.end(), uint64_t{0});
  const auto share = [&](size_t value) {
    return static_cast<double>(counts[value]) / static_cast<double>(size);
  };
  std::vector<size_t> values;
  double entropy = 0;
  for (size_t value = 0; value < counts.size(); ++value) {
    if (counts[value] == 0) continue;
    values.push_back(value);
    entropy -= share(value) * std::log2(share(value));
  }
  std::cout << std::fixed << std::setprecision(2) << path << ": " << size << " bytes, "
            << values.size() << " distinct, " << entropy << " bits of entropy a byte\n";

  std::ranges::sort(values, [&](size_t one, size_t other) {
    return counts[one] != counts[other] ? counts[one] > counts[other] : one < other;
  });
  values.resize(std::min<size_t>(values.size(), 8));
  for (const size_t value : values) {
    const char shown = std::isgraph(static_cast<int>(value)) != 0 ? static_cast<char>(value) : ' ';
    const auto bar = static_cast<size_t>(std::ceil(40 * share(value) / share(values.front())));
    std::cout << std::setw(5) << value << ' ' << shown << std::setw(13) << counts[value]
              << std::setw(8) << 100 * share(value) << "%  " << std::string(bar, '#') << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: histogram KERNEL FILE\n";
    return 2;
  }
  const auto device = davit::Device::open();
  const auto program = davit::Program::from_file(argv[1]);
  // The kernel adds to its bins, so reflection has them take an input. An output starts as zeros.
  davit::BindingPlan plan = davit::reflect(program);
  plan.set_role("bins", davit::Role::kOutput);
  const auto pipeline = device.create_pipeline(program, {.plan = plan});

  PrintSummary(argv[2], CountFile(pipeline, argv[2]));
  std::cout << "Counted on " << device.backend().info().name << " (" << device.info().name
            << "); all 256 counts match a plain loop.\n";
} catch (const std::exception& error) {
  std::cerr << "histogram: " << error.what() << '\n';
  return 1;
}
