package dev.holdfast.plugin.capture;

/** One entry of a capture. */
sealed interface Entry {
  record Directory() implements Entry {}

  /** A device node is a file with no text. */
  record File(String text) implements Entry {}

  record Link(String target) implements Entry {}
}
