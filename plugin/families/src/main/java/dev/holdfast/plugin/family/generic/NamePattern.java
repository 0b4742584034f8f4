package dev.holdfast.plugin.family.generic;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** One element of a glob, by the rules of Go's path.Match. Java's glob syntax differs from them. */
final class NamePattern {
  private sealed interface Step {}

  private record Star() implements Step {}

  /** Exactly one character. */
  private record OneOf(List<Range> ranges, boolean negated) implements Step {
    boolean accepts(int character) {
      for (Range range : ranges) {
        if (range.low() <= character && character <= range.high()) {
          return !negated;
        }
      }
      return negated;
    }
  }

  private record Range(int low, int high) {}

  private final List<Step> steps = new ArrayList<>();

  /** Throws {@link IllegalArgumentException}, with a message for the user, on a bad pattern. */
  NamePattern(String pattern) {
    Deque<Integer> rest = new ArrayDeque<>(pattern.codePoints().boxed().toList());
    while (!rest.isEmpty()) {
      if (take(rest, '*')) {
        steps.add(new Star());
      } else if (take(rest, '?')) {
        steps.add(new OneOf(List.of(), true));
      } else if (take(rest, '[')) {
        steps.add(characterClass(rest));
      } else {
        int literal = character(rest);
        steps.add(new OneOf(List.of(new Range(literal, literal)), false));
      }
    }
  }

  /** Only the latest star is ever retried, so no pattern takes exponential time. */
  boolean matches(String name) {
    int step = 0;
    int at = 0;
    int afterStar = -1;
    int starEnd = 0;
    while (at < name.length()) {
      Step next = step < steps.size() ? steps.get(step) : null;
      if (next instanceof Star) {
        afterStar = ++step;
        starEnd = at;
      } else if (next instanceof OneOf one && one.accepts(name.codePointAt(at))) {
        step++;
        at = name.offsetByCodePoints(at, 1);
      } else if (afterStar >= 0) {
        starEnd = name.offsetByCodePoints(starEnd, 1);
        step = afterStar;
        at = starEnd;
      } else {
        return false;
      }
    }
    return steps.subList(step, steps.size()).stream().allMatch(Star.class::isInstance);
  }

  private static OneOf characterClass(Deque<Integer> rest) {
    boolean negated = take(rest, '^');
    List<Range> ranges = new ArrayList<>();
    do {
      int low = classCharacter(rest);
      ranges.add(new Range(low, take(rest, '-') ? classCharacter(rest) : low));
    } while (!take(rest, ']'));
    return new OneOf(ranges, negated);
  }

  private static int classCharacter(Deque<Integer> rest) {
    if (rest.isEmpty() || rest.element() == '-' || rest.element() == ']') {
      throw new IllegalArgumentException(
          "a [...] is unclosed, empty or has a stray hyphen; write it as in [0-9], or put a"
              + " backslash before a character that is meant as itself");
    }
    return character(rest);
  }

  private static int character(Deque<Integer> rest) {
    if (take(rest, '\\') && rest.isEmpty()) {
      throw new IllegalArgumentException(
          "a backslash has nothing after it; remove it or double it");
    }
    return rest.remove();
  }

  private static boolean take(Deque<Integer> rest, int character) {
    boolean found = !rest.isEmpty() && rest.element() == character;
    if (found) {
      rest.remove();
    }
    return found;
  }
}
