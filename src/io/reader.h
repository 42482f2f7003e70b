// Reads a plain or compressed file in portions, on several threads.
#ifndef EPITUPLE_IO_READER_H
#define EPITUPLE_IO_READER_H

#include <stdint.h>
#include <stdio.h>

#include "base/buffer.h"
#include "io/stream.h"

enum { MAX_LINE_BYTES = 1 << 30 };

// What one thread keeps between tasks.
typedef struct {
  FILE *file;
  Buffer portion;  // what it last loaded
  uint64_t offset; // where that lies in the file, once inflated
  Text lines;      // its whole lines, after reader_load_lines()
  Buffer scratch;
  Buffer packed, block; // of a file in blocks: the last read, and the last inflated for a part
  uint64_t block_offset;
} Cursor;

typedef struct {
  const char *path;
  uint32_t threads;
  size_t portion_bytes;
  bool as_it_is; // a binary file, whose start may look like gzip's by chance
  // Called between rounds of tasks, on the caller's thread. It may jump away, so whatever holds
  // memory at that time belongs to the caller.
  void (*poll)(void);

  // Zero until reader_open():
  uint64_t file_bytes;
  Stream *stream; // NULL for a plain file
  Buffer blocks;  // see io/bgzf.h; with these, `file_bytes` counts inflated bytes
  Cursor *cursors;
} Reader;

Status reader_open(Reader *reader, Fault *fault);
void reader_close(Reader *reader);

// Fails for UTF-16 and for binary files.
Status reader_expect_text(Reader *reader, Fault *fault);

// Reads exactly these bytes.
Status reader_read(Reader *reader, Cursor *cursor, uint64_t offset, size_t size, void *bytes,
                   Fault *fault);

// The same, but of a compressed file's own bytes.
Status reader_read_packed(Reader *reader, Cursor *cursor, uint64_t offset, size_t size, void *bytes,
                          Fault *fault);

// As reader_read(), into the cursor's portion, with a blank after them.
Status reader_load(Reader *reader, Cursor *cursor, uint64_t offset, size_t size, Fault *fault);

// Loads the index-th portion of whole lines. Every line is in one portion; a portion may be empty.
Status reader_load_lines(Reader *reader, Cursor *cursor, size_t index, Fault *fault);

// How many portions of lines to load once `loaded` have been: 0 at the end of the file.
size_t reader_next_round(const Reader *reader, size_t loaded);

// The number, from 1, of the line that holds the byte at `offset`.
Status reader_line_number(Reader *reader, uint64_t offset, uint64_t *line, Fault *fault);

typedef Status (*Step)(void *context, Cursor *cursor, size_t index, Fault *fault);

// Runs `load` (which may be NULL) and then `work` for each index from `first` to before `end`.
// Loads from a stream take turns, in order. The failure of the lowest index is reported.
Status reader_run(Reader *reader, size_t first, size_t end, Step load, Step work, void *context,
                  Fault *fault);

#endif
