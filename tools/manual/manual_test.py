"""The checks of the docs fail when they should. These need no build."""

import pytest

from checks.workspace import CheckError
from manual import examples, hosts, links, pages, reference
from manual.declarations import public_names


def block(language, code, *marks):
    return "".join(f"<!-- example: {x} -->\n" for x in marks) + f"```{language}\n{code}\n```\n"


@pytest.fixture
def tree(tmp_path):
    """Stands in for an installed tree."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/davit").write_text("#!/bin/sh\necho --quick\n")
    (tmp_path / "bin/davit").chmod(0o755)
    (tmp_path / "python/davit").mkdir(parents=True)
    (tmp_path / "python/davit/__init__.py").touch()
    return tmp_path


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        (block("sh", "test -e LICENSE"), "pass"),
        (block("sh", "false\ntrue"), "fail"),
        (block("sh", "false | true"), "fail"),
        (block("sh", "false", "fails") + block("sh", "true", "fails"), "pass fail"),
        (block("sh", "echo 12  # prints: 12") + block("sh", "echo 123  # prints: 12"), "pass fail"),
        (block("sh", "echo a b c") + block("text", "a ... c", "output"), "pass"),
        (block("sh", "echo a b c") + block("text", "a b", "output"), "fail"),
        (block("console", "$ echo a\na") + block("console", "$ echo a\nb"), "pass fail"),
        (block("sh", "false", "skip, why") + block("sh", "fi", "skip, why"), "skip fail"),
        (block("sh", "davit bench --quick", "skip, long"), "skip"),
        (block("sh", "davit bench --fast", "skip, long"), "fail"),
        (block("sh", "false \\\n gpu\ntrue", 'skip "gpu", why'), "skip pass"),
        (block("sh", "true", 'skip "gpu", why'), "fail"),
        (block("sh", "false", "needs the build"), "skip"),
        (block("sh", "true", "needs a miracle"), "fail"),
        (block("sh", "grep -q a data") + block("yaml", "a", "file data"), "pass"),
        (block("bash", "true") + block("", "true") + block("text", "false"), "fail fail"),
        (block("", "Apache", "from LICENSE") + block("", "Davit!", "from LICENSE"), "pass fail"),
        (block("c", "int main(void) { return x; }", "skip, why"), "fail"),
        (block("python", "import davit") + block("python", "davit.__name__"), "pass pass"),
        (block("python", "1 / 0") + block("python", "print(2)  # prints: 3"), "fail fail"),
        (block("python", "1 / 0  # prints: ZeroDivisionError: ...", "fails"), "pass"),
        (block("python", "raise SystemExit") + block("python", "pass"), "fail fail"),
        (block("python", "def", "skip, why"), "fail"),
    ],
)
def test_verdicts(tree, text, verdicts):
    outcomes = examples.run_pages([pages.parse("page.md", text)], tree, {})
    assert (
        " ".join("fail" if x.failure else "skip" if x.skip else "pass" for x in outcomes)
        == verdicts
    )


@pytest.mark.parametrize(
    "text",
    [
        block("sh", "true", "skip"),
        block("sh", "true", "file ../outside"),
        block("text", "a", "output"),
        "<!-- example: fails -->\n",
        "```sh\ntrue\n",
    ],
)
def test_a_malformed_page_is_an_error_with_its_place(text):
    with pytest.raises(CheckError, match=r"page\.md:\d"):
        pages.parse("page.md", text)


@pytest.mark.parametrize("context", ["EXAMPLE(title) {\n}", "EXAMPLE(other) {\n  BLOCK;\n}"])
def test_a_context_must_use_a_block_of_its_page(context):
    page = pages.parse("page.md", "# Title\n" + block("cpp", "f();"))
    with pytest.raises(CheckError):
        hosts.fragments_in_context(page, context, "context")


def test_links_lead_to_files_and_headings(tmp_path):
    readme = "[a](docs/a.md#the-null-api) [b](docs/a.md#gone) [c](c.md) `[d](d.md)` [e](https://e)"
    texts = {"README.md": readme, "docs/a.md": "# The `null` API!", "docs/b.md": "# B\n[b](#b)"}
    assert links.problems([pages.parse(*item) for item in texts.items()], tmp_path) == [
        "README.md:1: docs/a.md has no heading #gone",
        "README.md:1: there is no file c.md",
        "docs/b.md: no other page links to it",
    ]


def test_public_names_are_those_that_a_host_may_use():
    header = """
#define GUARD_H_
#define LIMIT 8
typedef struct Table {
  int (*open)(const char* name);  // Comment(s) { too
  int grid[3];
} Table;
namespace davit::inline v1 {
namespace detail {
inline void hidden() {}
}
enum class Kind : int { kOne = 1, kTwo = 2, };
class [[nodiscard]] Box : public Base {
 public:
  Box(int x = {}) : Base{x}, size_(x) {}
  template <typename T>
    requires(sizeof(T) == 1)
  std::pair<T, int> get(std::string key = "};") const;
  bool operator==(const Box&) const = default;
 private:
  int size_;
};
inline int Box::get() { return 0; }
using Call = std::function<void(int)>;
}
"""
    assert public_names(header) == {
        *("LIMIT", "Table", "Table::open", "Table::grid", "Kind", "Kind::kOne", "Kind::kTwo"),
        *("Box", "Box::get", "Call"),
    }


def test_a_reference_names_all_that_is_declared_and_no_more():
    text = "| `A` | Does |\n|---|---|\n| `f(x)`, `g()` | `h` |\n\n"
    text += "| Type | Members |\n|---|---|\n| `B<T>` | `f` |\n"
    assert reference.problems(pages.parse("p", text), {"A", "A::f", "A::h", "B", "B::f"}) == [
        "p:3: no header declares A::g",
        "p lacks A::h",
    ]
