package dev.holdfast.common.text;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.IntStream;

/** Finds the known word that a misspelt one was meant to be. */
public final class Spelling {
  private static final int MAX_COMPARED = 40;

  private Spelling() {}

  public static String nearest(String word, Collection<String> known) {
    return known.stream()
        .min(Comparator.comparingInt(candidate -> distance(word, candidate)))
        .orElse("");
  }

  /** Whether the word is within a few typos of the known one. */
  public static boolean resembles(String word, String known) {
    return word.length() <= MAX_COMPARED && distance(word, known) <= known.length() / 3;
  }

  /** The number of typos between the starts of two words, in any case. */
  public static int distance(String first, String second) {
    return edits(start(first), start(second));
  }

  private static String start(String word) {
    return word.substring(0, Math.min(word.length(), MAX_COMPARED)).toLowerCase(Locale.ROOT);
  }

  private static int edits(String a, String b) {
    int[] row = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j <= b.length(); j++) {
        int replaced = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
