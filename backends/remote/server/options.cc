#include "backends/remote/server/options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <set>
#include <string_view>
#include <system_error>
#include <utility>

namespace davit::remote {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;

template <typename Number>
std::optional<Number> WholeText(std::string_view text) {
  Number number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<uint64_t> SizeIn(std::string_view text) {
  int shift = 0;
  for (const auto& [unit, bits] : {std::pair("KiB", 10), {"MiB", 20}, {"GiB", 30}}) {
    if (shift != 0 || !text.ends_with(unit)) continue;
    text.remove_suffix(3);
    shift = bits;
  }
  const std::optional<uint64_t> number = WholeText<uint64_t>(text);
  if (!number || *number > UINT64_MAX >> shift) return std::nullopt;
  return *number << shift;
}

// An option with its value.
struct Setting {
  [[noreturn]] void Refuse(const std::string& wanted) const {
    throw WrongCall(name + " is \"" + value + "\"; give " + wanted);
  }

  uint64_t Size(uint64_t least, uint64_t most, const std::string& range) const {
    const std::optional<uint64_t> size = SizeIn(value);
    if (!size || *size < least || *size > most) Refuse("bytes, KiB, MiB or GiB, from " + range);
    return *size;
  }

  uint32_t Count(uint32_t most) const {
    const std::optional<uint32_t> count = WholeText<uint32_t>(value);
    if (!count || *count == 0 || *count > most)
      Refuse("a number from 1 to " + std::to_string(most));
    return *count;
  }

  std::chrono::milliseconds Seconds() const {
    const double seconds = WholeText<double>(value).value_or(0);
    if (!(seconds >= 0.1 && seconds <= 86'400)) Refuse("seconds, from 0.1 to 86400");
    return std::chrono::milliseconds(std::llround(seconds * 1000));
  }

  std::string name;
  std::string value;
};

struct ValuedOption {
  std::string_view name;
  void (*take)(const Setting& given, ServeOptions& options);
};

template <std::string ServeOptions::* kField>
void TakeText(const Setting& given, ServeOptions& options) {
  options.*kField = given.value;
}

constexpr auto kValuedOptions = std::to_array<ValuedOption>({
    {"--backend", TakeText<&ServeOptions::backend>},
    {"--listen", TakeText<&ServeOptions::listen>},
    {"--tls-cert", TakeText<&ServeOptions::certificate_file>},
    {"--tls-key", TakeText<&ServeOptions::key_file>},
    {"--token-file", TakeText<&ServeOptions::token_file>},
    {"--max-connections",
     [](const Setting& given, ServeOptions& options) {
       options.max_connections = given.Count(512);
     }},
    {"--max-memory",
     [](const Setting& given, ServeOptions& options) {
       options.max_memory = given.Size(kMebibyte, uint64_t{1} << 50, "1MiB to 1048576GiB");
     }},
    {"--max-message",
     [](const Setting& given, ServeOptions& options) {
       options.max_message = given.Size(kLeastMessageBytes, 1024 * kMebibyte, "4KiB to 1GiB");
     }},
    {"--timeout",
     [](const Setting& given, ServeOptions& options) { options.timeout = given.Seconds(); }},
});

bool* FlagNamed(std::string_view name, ServeOptions& options) {
  if (name == "--allow-native") return &options.allow_native;
  if (name == "--insecure") return &options.insecure;
  if (name == "--help" || name == "-h") return &options.wants_help;
  return nullptr;
}

}  // namespace

ServeOptions ParseServeOptions(std::span<const std::string> words) {
  ServeOptions options;
  std::set<std::string> seen;
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    const size_t equals = word.find('=');
    Setting given = {.name = word.substr(0, equals)};
    if (!seen.insert(given.name).second) throw WrongCall(given.name + " is given twice");
    if (bool* flag = FlagNamed(given.name, options)) {
      if (equals != std::string::npos) throw WrongCall(given.name + " takes no value");
      *flag = true;
      continue;
    }
    const auto option = std::ranges::find(kValuedOptions, given.name, &ValuedOption::name);
    if (option == kValuedOptions.end()) {
      throw WrongCall(given.name + " is not an option of serve; see davit serve --help");
    }
    if (equals != std::string::npos) {
      given.value = word.substr(equals + 1);
    } else if (index + 1 < words.size() && !words[index + 1].starts_with("--")) {
      given.value = words[++index];
    }
    if (given.value.empty()) throw WrongCall(given.name + " needs a value; see davit serve --help");
    option->take(given, options);
  }
  if (options.certificate_file.empty() != options.key_file.empty()) {
    throw WrongCall("TLS needs both --tls-cert and --tls-key");
  }
  return options;
}

const char* ServeHelp() {
  return R"(Let other machines use a backend, as DAVIT_BACKEND=remote:HOST:PORT
Usage: davit serve [OPTIONS]

Options:
  -h,--help             Print this help message and exit
  --backend B           cuda, cuda:1, null, auto or a plugin's path (default: $DAVIT_BACKEND, or auto)
  --listen HOST:PORT    Where to listen; port 0 picks a free one (default: 127.0.0.1:7341)
  --tls-cert FILE       Use TLS, with this PEM certificate chain
  --tls-key FILE        Its PEM private key
  --token-file FILE     The token that clients must give (default: $DAVIT_REMOTE_TOKEN)
  --insecure            Listen beyond loopback without TLS or without a token
  --allow-native        Run kernels that can reach outside their buffers: native formats, device
                        addresses and unchecked pipelines. Only for clients that you trust
  --max-connections N   Clients at once (default: 16)
  --max-memory BYTES    Memory for each client, such as 512MiB (default: 8GiB)
  --max-message BYTES   The largest gRPC message; more goes in pieces (default: 4MiB)
  --timeout SECONDS     How long a peer may take to log in, or stay unreachable (default: 10)

Any address but loopback needs TLS and a token, or --insecure.
)";
}

}  // namespace davit::remote
