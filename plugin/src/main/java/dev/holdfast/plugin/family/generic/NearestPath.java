package dev.holdfast.plugin.family.generic;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.text.Spelling;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostLinks;
import dev.holdfast.plugin.host.HostRead;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** For a glob that matches nothing, the path that follows it furthest. */
record NearestPath(String path, String obstacle) {
  static final HostRead<Glob, Optional<NearestPath>> OF =
      HostRead.announced(glob -> "the paths near " + glob.quoted(), NearestPath::find);

  /** Returns nothing if even the first element is missing. */
  private static Optional<NearestPath> find(HostFiles files, Glob glob) throws IOException {
    if (HostLinks.isListed(files, glob.pattern())) {
      return Optional.of(new NearestPath(glob.pattern(), "it is a link that leads nowhere"));
    }
    String pattern = glob.pattern();
    for (int slash = pattern.lastIndexOf('/'); slash > 0; slash = pattern.lastIndexOf('/')) {
      String element = pattern.substring(slash + 1);
      pattern = pattern.substring(0, slash);
      List<Glob.Match> parents = new Glob(pattern).read(files);
      if (!parents.isEmpty()) {
        return Optional.of(within(files, parents.getFirst().path(), element));
      }
    }
    return Optional.empty();
  }

  private static NearestPath within(HostFiles files, String parent, String element)
      throws IOException {
    Optional<Path> directory =
        HostLinks.follow(files, parent).filter(Files::isDirectory).filter(Files::isReadable);
    List<String> names = directory.isPresent() ? Directories.names(directory.get()) : List.of();
    String nearest = Spelling.nearest(element, names);
    return names.isEmpty()
        ? new NearestPath(parent, "it has nothing in it")
        : new NearestPath(
            parent + "/" + nearest, Text.quote(nearest) + " does not match " + Text.quote(element));
  }
}
