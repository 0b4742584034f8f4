package dev.holdfast.plugin.capture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.plugin.capture.Walk.Step;
import dev.holdfast.plugin.host.DefaultRoute;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostLinks;
import dev.holdfast.plugin.host.HostView;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Collects what discovery reads of a host. It reads no file but attributes in sysfs and routes. */
final class HostCopy {
  /** These hold what processes make, and no hardware. */
  private static final Set<String> NOT_LISTED =
      Set.of("/dev/shm", "/dev/mqueue", "/dev/pts", "/dev/hugepages");

  // A read that timed out can still add to these.
  final SortedMap<String, Entry> entries = new ConcurrentSkipListMap<>();
  private final Map<String, PathMatcher> matchers = new ConcurrentHashMap<>();
  private final HostView host;
  private final HostFiles files;

  HostCopy(HostView host) {
    this.host = host;
    this.files = host.files();
  }

  /** The entries by their paths below the root. Of {@code namedPaths}, only the names are kept. */
  static SortedMap<String, Entry> of(HostView host, List<String> namedPaths) {
    HostCopy copy = new HostCopy(host);
    copy.walks(namedPaths).forEach(walk -> walk.finish(host));
    return copy.entries;
  }

  List<Walk> walks(List<String> namedPaths) {
    List<Walk> walks = new ArrayList<>();
    for (SysfsPaths.Group group : SysfsPaths.GROUPS) {
      addName(group.directory());
      for (String name : host.names(group.directory())) {
        String path = group.directory() + "/" + name;
        walks.add(new Walk(path, List.of(() -> addMatches(path, group.globs()))));
      }
    }
    for (String glob : SysfsPaths.OTHERS) {
      walks.add(new Walk(glob, List.of(() -> addMatches("", List.of(glob.substring(1))))));
    }
    walks.add(new Walk("/dev", List.of(() -> addTree("/dev"))));
    walks.add(new Walk("the routes", List.of(this::addDefaultRoutes)));
    walks.add(new Walk("the top directories", List.of(this::addTopDirectories)));
    walks.add(new Walk("the config's paths", namedPaths.stream().map(this::nameStep).toList()));
    return walks;
  }

  /** Also adds the directories that match only the start of a glob, since their names count. */
  private List<Step> addMatches(String directory, List<String> globs) throws IOException {
    addName(directory + "/");
    List<String[]> split = globs.stream().map(glob -> glob.split("/", 2)).toList();
    List<Step> steps = new ArrayList<>();
    for (String name : files.names(directory)) {
      List<String[]> matching = split.stream().filter(glob -> matches(glob[0], name)).toList();
      List<String> below =
          matching.stream().filter(glob -> glob.length == 2).map(glob -> glob[1]).toList();
      if (!below.isEmpty()) {
        steps.add(() -> addMatches(directory + "/" + name, below));
      } else if (!matching.isEmpty()) {
        steps.add(() -> addAttribute(directory + "/" + name));
      }
    }
    return steps;
  }

  private boolean matches(String glob, String name) {
    return matchers
        .computeIfAbsent(glob, _ -> FileSystems.getDefault().getPathMatcher("glob:" + glob))
        .matches(Path.of(name));
  }

  private List<Step> addAttribute(String hostPath) {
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
    return List.of();
  }

  private List<Step> addTree(String hostPath) throws IOException {
    addName(hostPath);
    boolean listed =
        !NOT_LISTED.contains(hostPath)
            && Files.isDirectory(files.resolve(hostPath), LinkOption.NOFOLLOW_LINKS)
            && Files.isReadable(files.resolve(hostPath));
    return listed
        ? files.names(hostPath).stream()
            .<Step>map(name -> () -> addTree(hostPath + "/" + name))
            .toList()
        : List.of();
  }

  /** The other routes would tell of the network, and discovery does not look at them. */
  private List<Step> addDefaultRoutes() {
    DefaultRoute.lines(files)
        .map(lines -> String.join("\n", lines))
        .ifPresent(text -> entries.put(DefaultRoute.TABLE.substring(1), new Entry.File(text)));
    return List.of();
  }

  /** A pool whose path has no match says whether its top directory is mounted. */
  private List<Step> addTopDirectories() throws IOException {
    return files.names("/").stream()
        .map(name -> "/" + name)
        .filter(files::isDirectory)
        .map(this::nameStep)
        .toList();
  }

  private Step nameStep(String hostPath) {
    return () -> {
      addName(hostPath);
      return List.of();
    };
  }

  private void addName(String hostPath) {
    for (Path path : HostLinks.passed(files, hostPath)) {
      entries.computeIfAbsent(nameOf(path), _ -> withoutText(path));
    }
  }

  private static @Nullable Entry withoutText(Path path) {
    try {
      if (Files.isSymbolicLink(path)) {
        return new Entry.Link(Files.readSymbolicLink(path).toString());
      }
      return Files.isDirectory(path) ? new Entry.Directory() : new Entry.File("");
    } catch (NoSuchFileException e) {
      // Interfaces come and go with pods while the capture runs.
      return null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String nameOf(Path path) {
    return files.root().relativize(path).toString();
  }
}
