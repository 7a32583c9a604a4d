#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace sepset {

// Appends its result for `text` to `out`. It is safe to call from several threads.
using TextFunction = std::function<void(std::string_view text, std::string& out)>;

// A function of the template language. Throws if the name or the argument is wrong.
[[nodiscard]] TextFunction make_text_function(std::string_view name,
                                              std::optional<std::string_view> argument);

// Whether it has several characters, of which the first is a capital letter of any script.
[[nodiscard]] bool is_capitalised_word(std::string_view text);

// Unicode's NFC, in which an accented letter has one spelling.
[[nodiscard]] std::string normal_form(std::string_view text);

}  // namespace sepset
