#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

Status buffer_resize(Buffer *buffer, size_t size, Fault *fault) {
  if (size >= buffer->capacity) {
    const size_t capacity = size + size / 4 + 16;
    void *data = realloc(buffer->data, capacity);
    if (data == NULL) return no_memory(fault);
    buffer->data = data;
    buffer->capacity = capacity;
  }
  buffer->size = size;
  return STATUS_OK;
}

Status buffer_extend(Buffer *buffer, size_t size, Fault *fault) {
  const size_t used = buffer->size;
  TRY(buffer_resize(buffer, size, fault));
  memset((char *)buffer->data + used, 0, size - used);
  return STATUS_OK;
}

Status buffer_append(Buffer *buffer, const void *bytes, size_t size, Fault *fault) {
  const size_t used = buffer->size;
  TRY(buffer_resize(buffer, used + size, fault));
  memcpy((char *)buffer->data + used, bytes, size);
  return STATUS_OK;
}

Status buffer_append_string(Buffer *buffer, const char *text, size_t length, Fault *fault) {
  const size_t used = buffer->size;
  TRY(buffer_resize(buffer, used + length + 1, fault));
  char *string = (char *)buffer->data + used;
  memcpy(string, text, length);
  string[length] = '\0';
  return STATUS_OK;
}

void buffer_free(Buffer *buffer) {
  free(buffer->data);
  *buffer = (Buffer){0};
}
