// The standard library's templates: comdats, bodies that are only for inlining, threads, and errors that cross them.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

int main(int count, char **) {
  std::vector<std::unique_ptr<int>> numbers;
  std::exception_ptr failure;
  std::string text;
  std::thread worker([&] {
    try {
      for (int index = 0; index < 9; ++index)
        numbers.push_back(std::make_unique<int>(index * 7 % 9));
      text = std::to_string(*numbers.at(count + 20));
    } catch (...) {
      failure = std::current_exception();
    }
  });
  worker.join();
  try {
    std::rethrow_exception(failure);
  } catch (const std::out_of_range &) {
    for (const auto &number : numbers)
      text += char('0' + *number);
  }
  std::reverse(text.begin(), text.end());
  std::puts(text.c_str());
  return text == "246813570" ? 0 : 1;
}
