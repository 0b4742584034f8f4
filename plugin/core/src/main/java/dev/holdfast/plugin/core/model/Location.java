package dev.holdfast.plugin.core.model;

/** A position in a config file. Line 0 stands for the whole file. */
public record Location(String file, int line, int column) {
  public static Location of(String file) {
    return new Location(file, 0, 0);
  }

  /** Returns the position of the character at this offset in the file's text. */
  public static Location at(String file, String text, int offset) {
    String before = text.substring(0, Math.max(0, offset));
    return new Location(
        file,
        1 + (int) before.chars().filter(c -> c == '\n').count(),
        before.length() - before.lastIndexOf('\n'));
  }

  @Override
  public String toString() {
    return line == 0 ? file : file + ":" + line + ":" + column;
  }

  /** A file's own name, without its directory or the manifest around it. */
  public static String baseName(String file) {
    String path =
        file.endsWith("]") ? file.substring(file.lastIndexOf('[') + 1, file.length() - 1) : file;
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
