// Finds a graph's connected components with components.comp, in one dispatch whose rounds go on
// until nothing changes. Checks them against union-find, and prints a summary.

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <davit/davit.hpp>
#include <exception>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace {

constexpr std::string_view kUsage =
    "usage: components KERNEL FILE\n"
    "       components KERNEL --random VERTICES EDGES SEED\n"
    "FILE has an edge on each line, as two whole numbers; - is standard input.\n";

// GLSL's lengths are signed, and have 32 bits.
constexpr uint64_t kMostElements = INT32_MAX;
constexpr uint32_t kMostRounds = 1000;
constexpr std::string_view kBlanks = " \t";

using Edge = std::array<uint32_t, 2>;
using Labels = std::vector<uint32_t>;

struct Graph {
  std::vector<uint64_t> ids;  // What the file calls each vertex, in rising order.
  std::vector<Edge> edges;
};

std::optional<uint64_t> ParseNumber(std::string_view text) {
  uint64_t number = 0;
  const char* const begin = text.data();
  const auto [stop, error] = std::from_chars(begin, begin + text.size(), number);
  if (error != std::errc() || stop != begin + text.size()) return std::nullopt;
  return number;
}

std::string_view Trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// A line keeps to the separator that follows its first number. Neither an empty cell ("1,,7") nor
// a thousands separator ("1,000 2,000") can then pass for an edge.
std::optional<std::array<uint64_t, 2>> ParseEdge(std::string_view line) {
  const size_t first_end = std::min(line.find_first_of(" \t,;"), line.size());
  std::string_view rest = line.substr(first_end);
  std::string_view separators = kBlanks;
  if (const std::string_view next = Trim(rest).substr(0, 1); next == "," || next == ";") {
    separators = next;
    rest = Trim(rest).substr(1);
  }
  rest = Trim(rest);
  const std::optional<uint64_t> from = ParseNumber(line.substr(0, first_end));
  const std::optional<uint64_t> to =
      ParseNumber(Trim(rest.substr(0, rest.find_first_of(separators))));
  if (!from || !to) return std::nullopt;
  return std::array{*from, *to};
}

// A line ends in LF, CR LF or CR.
std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\r'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// Drops a byte-order mark, and refuses the formats that could pass for a list of edges.
void CheckFirstLine(const std::string& path, std::string_view& line) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  if (line.starts_with("\x1f\x8b")) {
    throw std::runtime_error(path + ": it is compressed; pipe it through zcat, and give - as FILE");
  }
  if (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff")) {
    throw std::runtime_error(path + ": it is UTF-16; save it as UTF-8");
  }
  if (line.starts_with("%%MatrixMarket")) {
    throw std::runtime_error(path + ": it is a matrix; remove its banner and its line of sizes");
  }
}

// Both ends of each edge. Further columns, such as weights and times, do not matter here.
std::vector<uint64_t> ReadEnds(const std::string& path, std::istream& input) {
  std::vector<uint64_t> ends;
  uint64_t number = 0;
  for (std::string text; std::getline(input, text);) {
    std::string_view lines = text;
    if (number == 0) CheckFirstLine(path, lines);
    do {
      ++number;
      const std::string_view whole = TakeLine(lines);
      const std::string_view line = Trim(whole.substr(0, whole.find('#')));
      if (line.starts_with('%') || line.find_first_not_of(",;") == std::string_view::npos) continue;
      const auto edge = ParseEdge(line);
      if (!edge) {
        throw std::runtime_error(
            path + ":" + std::to_string(number) +
            ": an edge is two whole numbers below 2^64, in plain digits, not \"" +
            std::string(line.substr(0, 80)) + "\"; start any other line with #");
      }
      ends.insert(ends.end(), edge->begin(), edge->end());
    } while (!lines.empty());
  }
  if (input.bad()) throw std::system_error(errno, std::generic_category(), path);
  return ends;
}

void CheckSize(uint64_t vertices, uint64_t edges) {
  if (std::max(vertices, edges) <= kMostElements) return;
  throw std::runtime_error("the kernel takes up to " + std::to_string(kMostElements) +
                           " vertices and as many edges");
}

Graph ReadGraph(const std::string& path) {
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), path);
  const std::vector<uint64_t> ends = ReadEnds(path, path == "-" ? std::cin : file);

  Graph graph = {.ids = ends, .edges = std::vector<Edge>(ends.size() / 2)};
  std::ranges::sort(graph.ids);
  graph.ids.erase(std::ranges::unique(graph.ids).begin(), graph.ids.end());
  CheckSize(graph.ids.size(), graph.edges.size());
  for (size_t end = 0; end < ends.size(); ++end) {
    graph.edges[end / 2][end % 2] =
        static_cast<uint32_t>(std::ranges::lower_bound(graph.ids, ends[end]) - graph.ids.begin());
  }
  return graph;
}

Graph RandomGraph(uint64_t vertices, uint64_t edges, uint64_t seed) {
  CheckSize(vertices, edges);
  Graph graph = {.ids = std::vector<uint64_t>(vertices), .edges = std::vector<Edge>(edges)};
  std::iota(graph.ids.begin(), graph.ids.end(), 0);
  std::mt19937_64 random(seed);
  for (Edge& edge : graph.edges) {
    for (uint32_t& end : edge) end = static_cast<uint32_t>(random() % vertices);
  }
  return graph;
}

// Nothing for a wrong call.
std::optional<Graph> GraphFrom(const std::vector<std::string>& arguments) {
  if (arguments.size() == 1 && !arguments[0].starts_with("--")) return ReadGraph(arguments[0]);
  if (arguments.size() != 4 || arguments[0] != "--random") return std::nullopt;
  const std::optional<uint64_t> vertices = ParseNumber(arguments[1]);
  const std::optional<uint64_t> edges = ParseNumber(arguments[2]);
  const std::optional<uint64_t> seed = ParseNumber(arguments[3]);
  if (!vertices || !edges || !seed || *vertices == 0) return std::nullopt;
  return RandomGraph(*vertices, *edges, *seed);
}

Labels OwnLabels(const Graph& graph) {
  Labels labels(graph.ids.size());
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

// Gives the number of rounds.
uint32_t LabelOnDevice(const davit::Pipeline& pipeline, const Graph& graph, Labels& labels) {
  const davit::LaunchPlan launch = {
      .element_count = std::max({graph.edges.size(), labels.size(), size_t{1}}),
      .fixpoint_iterations = kMostRounds,
      .changed = pipeline.word("changed")};
  std::array<uint32_t, 1> changed = {};
  std::array<uint32_t, 1> rounds = {};
  davit::dispatch_into(pipeline, launch, {graph.edges, labels, changed, rounds},
                       {labels, changed, rounds});
  if (changed[0] != 0) throw std::runtime_error("the labels still changed in the last round");
  return rounds[0];
}

Labels LabelByUnionFind(const Graph& graph) {
  Labels parents = OwnLabels(graph);
  const auto root = [&](uint32_t vertex) {
    while (parents[vertex] != vertex) {
      parents[vertex] = parents[parents[vertex]];
      vertex = parents[vertex];
    }
    return vertex;
  };
  for (const Edge& edge : graph.edges) {
    const uint32_t one = root(edge[0]);
    const uint32_t other = root(edge[1]);
    parents[std::max(one, other)] = std::min(one, other);
  }
  for (uint32_t& parent : parents) parent = parents[parent];  // Lower vertices are already done.
  return parents;
}

void PrintSummary(const Graph& graph, const Labels& labels) {
  std::vector<uint32_t> sizes(labels.size());
  Labels roots;
  for (const uint32_t label : labels) {
    if (sizes[label]++ == 0) roots.push_back(label);
  }
  std::cout << "vertices: " << labels.size() << ", edges: " << graph.edges.size()
            << ", components: " << roots.size() << '\n';
  std::ranges::sort(roots, [&](uint32_t one, uint32_t other) {
    return sizes[one] != sizes[other] ? sizes[one] > sizes[other] : one < other;
  });
  roots.resize(std::min<size_t>(roots.size(), 8));
  if (!roots.empty()) std::cout << "       size  lowest vertex\n";
  for (const uint32_t root : roots) {
    std::cout << std::setw(11) << sizes[root] << "  " << graph.ids[root] << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  const std::optional<Graph> graph = argc > 2 ? GraphFrom({argv + 2, argv + argc}) : std::nullopt;
  if (!graph) {
    std::cerr << kUsage;
    return 2;
  }
  const auto device = davit::Device::open();
  const auto pipeline = device.create_pipeline(davit::Program::from_file(argv[1]));

  Labels labels = OwnLabels(*graph);
  const uint32_t rounds = LabelOnDevice(pipeline, *graph, labels);
  if (labels != LabelByUnionFind(*graph)) {
    throw std::runtime_error("the kernel's labels differ from union-find's");
  }
  PrintSummary(*graph, labels);
  std::cout << "Labelled on " << device.backend().info().name << " (" << device.info().name
            << "); rounds: " << rounds << "; every label matches union-find.\n";
} catch (const std::exception& error) {
  std::cerr << "components: " << error.what() << '\n';
  return 1;
}
