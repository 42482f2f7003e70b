// The tokenizer of every text format: lines end at LF or CR, and fields at any blank.
#ifndef EPITUPLE_IO_TEXT_H
#define EPITUPLE_IO_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
  const char *start, *end;
} Text;

static inline size_t text_length(Text text) { return (size_t)(text.end - text.start); }

// The text must hold no NUL. A loop is quicker than a call for a few letters.
static inline bool text_is(Text text, const char *string) {
  for (; text.start < text.end; text.start++, string++)
    if (*text.start != *string) return false;
  return *string == '\0';
}

// Control characters count, so that a field never holds a NUL and a DOS end-of-file mark is no
// line.
static inline bool is_blank(char letter) { return (unsigned char)letter <= ' '; }

// The first LF or CR, or the end of the text.
static inline const char *find_line_end(Text text) {
  // In windows, so that a file with no LF isn't searched to its end for every line.
  enum { WINDOW = 4096 };
  while (text.start < text.end) {
    const size_t size = text_length(text) < WINDOW ? text_length(text) : WINDOW;
    const char *lf = memchr(text.start, '\n', size);
    const char *cr = memchr(text.start, '\r', lf ? (size_t)(lf - text.start) : size);
    if (cr || lf) return cr ? cr : lf;
    text.start += size;
  }
  return text.end;
}

static inline void skip_blanks(Text *text) {
  while (text->start < text->end && is_blank(*text->start)) text->start++;
}

// Takes the next line that is not blank, trimmed; false if there is none.
static inline bool take_any_line(Text *text, Text *line) {
  while (text->start < text->end) {
    *line = (Text){text->start, find_line_end(*text)};
    text->start = line->end < text->end ? line->end + 1 : text->end;
    // On any line, since files that start with a byte-order mark get concatenated.
    if (text_length(*line) >= 3 && memcmp(line->start, "\xEF\xBB\xBF", 3) == 0) line->start += 3;
    skip_blanks(line);
    while (line->start < line->end && is_blank(line->end[-1])) line->end--;
    if (line->start < line->end) return true;
  }
  return false;
}

// The same, but it passes over comments too.
static inline bool take_line(Text *text, Text *line) {
  while (take_any_line(text, line))
    if (*line->start != '#') return true;
  return false;
}

// Takes the next field, without the quotes that write.table() adds; empty if there is none.
static inline Text take_field(Text *line) {
  Text rest = *line;
  skip_blanks(&rest);
  Text field = {rest.start, rest.start};
  while (field.end < rest.end && !is_blank(*field.end)) field.end++;
  line->start = field.end;
  if (text_length(field) > 2 && *field.start == '"' && field.end[-1] == '"')
    return (Text){field.start + 1, field.end - 1};
  return field;
}

#endif
