package dev.holdfast.plugin.syntax;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Where each key of a file format belongs, so that one at the wrong level is not taken for a typo.
 */
public record KeyLevels(List<Level> levels) {
  /**
   * The keys of one kind of object.
   *
   * @param where as in "at the top of the file"
   * @param selecting the keys that narrow which devices or nodes a pool has
   */
  public record Level(String where, List<String> selecting, List<String> others) {
    boolean has(Predicate<String> isWritten) {
      return Stream.concat(selecting.stream(), others.stream()).anyMatch(isWritten);
    }
  }

  /** A known key, and the places where it counts. */
  record Home(String where, boolean selects) {}

  public KeyLevels(Level... levels) {
    this(List.of(levels));
  }

  /** Says where the key belongs, if it is one of the format's. */
  public Optional<String> whereBelongs(String key) {
    return homeOf(key::equals).map(Home::where);
  }

  Optional<Home> homeOf(Predicate<String> isWritten) {
    List<Level> homes = levels.stream().filter(level -> level.has(isWritten)).toList();
    return homes.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Home(
                homes.stream().map(Level::where).collect(Collectors.joining(" or ")),
                homes.stream().flatMap(level -> level.selecting().stream()).anyMatch(isWritten)));
  }
}
