package dev.holdfast.plugin.family.generic;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.Selectors;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostLinks;
import dev.holdfast.plugin.host.HostRead;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A cleaned, absolute path pattern. Reading it returns the matching host paths in byte order. */
record Glob(String pattern) {
  /** Sysfs has cycles, so a few stars in a row could otherwise walk it for ever. */
  static final int MAX_NAMES = 50_000;

  static final HostRead<Glob, List<Match>> MATCHES =
      HostRead.polled(Glob::quoted, (files, glob) -> glob.read(files));

  static final HostRead<Glob, String> WHY_NO_MATCH =
      HostRead.announced(
          glob -> "the paths near " + glob.quoted(), (files, glob) -> glob.whyNoMatch(files));

  private static final int MAX_LENGTH = 4096;

  /** A {@code dangling} match is a link that leads nowhere. */
  record Match(String path, boolean dangling) {}

  /** Throws {@link IllegalArgumentException}, with a message for the user, on a bad pattern. */
  static Glob parse(String written) {
    if (!written.startsWith("/") || written.length() > MAX_LENGTH || written.indexOf(0) >= 0) {
      throw new IllegalArgumentException(
          "write an absolute path of up to " + MAX_LENGTH + " characters, as in /dev/ttyUSB*");
    }
    List<String> kept = new ArrayList<>();
    for (String element : written.split("/", -1)) {
      if (element.equals("..")) {
        if (!kept.isEmpty()) {
          kept.removeLast();
        }
      } else if (!element.isEmpty() && !element.equals(".")) {
        kept.add(element);
      }
    }
    kept.forEach(NamePattern::new);
    return new Glob("/" + String.join("/", kept));
  }

  boolean hasWildcard() {
    return isPattern(pattern);
  }

  String quoted() {
    return Text.quote(pattern);
  }

  List<Match> read(HostFiles files) throws IOException {
    if (!hasWildcard()) {
      return HostLinks.follow(files, pattern).map(_ -> new Match(pattern, false)).stream().toList();
    }
    List<String> paths = List.of("");
    int searched = 0;
    for (String element : pattern.substring(1).split("/", -1)) {
      if (!isPattern(element)) {
        paths =
            paths.stream()
                .map(directory -> directory + "/" + element)
                .filter(path -> HostLinks.isListed(files, path))
                .toList();
        continue;
      }
      NamePattern wanted = new NamePattern(element);
      List<String> next = new ArrayList<>();
      for (String directory : paths) {
        List<String> names = names(files, directory, paths.size() == 1);
        searched += names.size();
        if (searched > MAX_NAMES) {
          throw new IOException("it searches more than " + MAX_NAMES + " names; narrow it");
        }
        names.stream().filter(wanted::matches).forEach(name -> next.add(directory + "/" + name));
      }
      paths = next;
    }
    return paths.stream()
        .sorted(Comparator.comparing(path -> path.getBytes(UTF_8), Arrays::compareUnsigned))
        .map(path -> new Match(path, HostLinks.follow(files, path).isEmpty()))
        .toList();
  }

  /** Sets the first element that matches nothing beside the names in its directory. */
  private String whyNoMatch(HostFiles files) throws IOException {
    if (HostLinks.isListed(files, pattern)) {
      return "it is a link that leads nowhere";
    }
    String path = pattern;
    for (int slash = path.lastIndexOf('/'); slash > 0; slash = path.lastIndexOf('/')) {
      List<String> element = List.of(path.substring(slash + 1));
      path = path.substring(0, slash);
      List<Match> parents = new Glob(path).read(files);
      if (!parents.isEmpty()) {
        String parent = parents.getFirst().path();
        return "in "
            + Text.quote(parent)
            + ", "
            + Selectors.wantedAndFound(element, names(files, parent, /* only= */ false));
      }
    }
    return "if the host has "
        + Text.quote(path)
        + ", mount it at "
        + Text.quote(files.mountOf(path).toString());
  }

  /** One unreadable directory among several is skipped. If it is the only one, the read fails. */
  private static List<String> names(HostFiles files, String directory, boolean only)
      throws IOException {
    Optional<Path> found = HostLinks.follow(files, directory + "/");
    return found.isPresent() && (only || Files.isReadable(found.get()))
        ? Directories.names(found.get())
        : List.of();
  }

  private static boolean isPattern(String text) {
    return text.chars().anyMatch(c -> c == '*' || c == '?' || c == '[' || c == '\\');
  }
}
