package dev.holdfast.plugin.capture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.plugin.host.DefaultRoute;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostLinks;
import dev.holdfast.plugin.host.HostRead;
import dev.holdfast.plugin.host.HostView;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Predicate;

/** Collects what discovery reads of a host. It reads no file but attributes in sysfs and routes. */
final class HostCopy {
  /** These hold what processes make, and no hardware. */
  private static final Set<String> NOT_LISTED =
      Set.of("/dev/shm", "/dev/mqueue", "/dev/pts", "/dev/hugepages");

  /** What to copy; it runs on one of the host's workers, which may block. */
  private interface Step {
    void run() throws IOException;
  }

  private record Task(String subject, Step step) {}

  private static final HostRead<Task, Boolean> RUN =
      HostRead.constant(
          Task::subject,
          (_, task) -> {
            task.step().run();
            return true;
          });

  // A read that timed out can still add to these.
  private final SortedMap<String, Entry> entries = new ConcurrentSkipListMap<>();
  private final Map<String, PathMatcher> matchers = new ConcurrentHashMap<>();
  private final HostView host;
  private final HostFiles files;

  private HostCopy(HostView host) {
    this.host = host;
    this.files = host.files();
  }

  /** The entries by their paths below the root. Of {@code namedPaths}, only the names are kept. */
  static SortedMap<String, Entry> of(HostView host, List<String> namedPaths) {
    HostCopy copy = new HostCopy(host);
    copy.addSysfs();
    copy.run("/dev", () -> copy.addTree("/dev"));
    copy.run("the routes", copy::addDefaultRoutes);
    copy.run("the top directories", copy::addTopDirectories);
    copy.run("the config's paths", () -> namedPaths.forEach(copy::addName));
    return copy.entries;
  }

  private void run(String subject, Step step) {
    var _ = host.read(RUN, new Task(subject, step));
  }

  private void addSysfs() {
    for (SysfsPaths.Group group : SysfsPaths.GROUPS) {
      addName(group.directory());
      for (String name : host.names(group.directory())) {
        String path = group.directory() + "/" + name;
        run(path, () -> addMatches(path, group.globs()));
      }
    }
    SysfsPaths.OTHERS.forEach(glob -> run(glob, () -> addMatches("", List.of(glob.substring(1)))));
  }

  /** Also adds the directories that match only the start of a glob, since their names count. */
  private void addMatches(String directory, List<String> globs) throws IOException {
    addName(directory + "/");
    if (!files.isDirectory(directory)) {
      return;
    }
    for (String name : files.names(directory)) {
      List<String[]> matching =
          globs.stream()
              .map(glob -> glob.split("/", 2))
              .filter(glob -> matches(glob[0], name))
              .toList();
      List<String> below =
          matching.stream().filter(glob -> glob.length == 2).map(glob -> glob[1]).toList();
      if (!below.isEmpty()) {
        addMatches(directory + "/" + name, below);
      } else if (!matching.isEmpty()) {
        addAttribute(directory + "/" + name);
      }
    }
  }

  private boolean matches(String glob, String name) {
    return matchers
        .computeIfAbsent(glob, _ -> FileSystems.getDefault().getPathMatcher("glob:" + glob))
        .matches(Path.of(name));
  }

  private void addAttribute(String hostPath) throws IOException {
    addName(hostPath);
    Optional<Path> file =
        HostLinks.follow(files, hostPath).filter(Predicate.not(Files::isDirectory));
    if (file.isPresent()) {
      try {
        entries.put(nameOf(file.get()), new Entry.File(Files.readString(file.get(), ISO_8859_1)));
      } catch (IOException e) {
        // The kernel refuses some attributes in some states, such as carrier on a link that is
        // down.
        entries.remove(nameOf(file.get()));
      }
    }
  }

  private void addTree(String hostPath) throws IOException {
    addName(hostPath);
    if (!NOT_LISTED.contains(hostPath)
        && Files.isDirectory(files.resolve(hostPath), LinkOption.NOFOLLOW_LINKS)
        && Files.isReadable(files.resolve(hostPath))) {
      for (String name : files.names(hostPath)) {
        addTree(hostPath + "/" + name);
      }
    }
  }

  /** The other routes would tell of the network, and discovery does not look at them. */
  private void addDefaultRoutes() {
    DefaultRoute.lines(files)
        .map(lines -> String.join("\n", lines))
        .ifPresent(text -> entries.put(DefaultRoute.TABLE.substring(1), new Entry.File(text)));
  }

  /** A pool whose path has no match says whether its top directory is mounted. */
  private void addTopDirectories() throws IOException {
    files.names("/").stream()
        .map(name -> "/" + name)
        .filter(files::isDirectory)
        .forEach(this::addName);
  }

  private void addName(String hostPath) {
    for (Path path : HostLinks.passed(files, hostPath)) {
      entries.computeIfAbsent(nameOf(path), _ -> withoutText(path));
    }
  }

  private static Entry withoutText(Path path) {
    try {
      if (Files.isSymbolicLink(path)) {
        return new Entry.Link(Files.readSymbolicLink(path).toString());
      }
      return Files.isDirectory(path) ? new Entry.Directory() : new Entry.File("");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String nameOf(Path path) {
    return files.root().relativize(path).toString();
  }
}
