package dev.holdfast.packaging;

import com.google.cloud.tools.jib.api.InvalidImageReferenceException;
import com.google.cloud.tools.jib.api.Jib;
import com.google.cloud.tools.jib.api.JibContainerBuilder;
import com.google.cloud.tools.jib.api.buildplan.AbsoluteUnixPath;
import com.google.cloud.tools.jib.api.buildplan.FileEntriesLayer;
import com.google.cloud.tools.jib.api.buildplan.FilePermissions;
import com.google.cloud.tools.jib.api.buildplan.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The image: a base, and one layer for each directory under {@code layouts/<architecture>}. */
record Recipe(Path layouts, String base, String version, String commit, String source) {
  JibContainerBuilder forArchitecture(String architecture)
      throws IOException, InvalidImageReferenceException {
    JibContainerBuilder image =
        (base.equals("scratch") ? Jib.fromScratch() : Jib.from(Registry.withCredentials(base)))
            .setPlatforms(Set.of(new Platform(architecture, "linux")))
            .setEntrypoint("holdfast-plugin")
            .setProgramArguments(List.of())
            .setUser("0")
            .addEnvironmentVariable(
                "PATH", "/opt/holdfast/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
            // The JVM reads file names in the locale's encoding, and no flag overrides that.
            .addEnvironmentVariable("LC_ALL", "C.UTF-8")

            // As in packaging/dist/launcher.
            .addEnvironmentVariable("MALLOC_ARENA_MAX", "1")
            .addEnvironmentVariable("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
            .addLabel("org.opencontainers.image.title", "holdfast")
            .addLabel("org.opencontainers.image.version", version)
            .addLabel("org.opencontainers.image.revision", commit)
            .addLabel("org.opencontainers.image.source", source)
            .addLabel("org.opencontainers.image.licenses", "Apache-2.0");
    for (Path layer : children(layouts.resolve(architecture))) {
      FileEntriesLayer.Builder entries = FileEntriesLayer.builder();
      for (Path top : children(layer)) {
        entries.addEntryRecursive(
            top,
            AbsoluteUnixPath.get("/" + top.getFileName()),
            (file, _) -> FilePermissions.fromOctalString(Files.isExecutable(file) ? "755" : "644"));
      }
      image.addFileEntriesLayer(entries.build());
    }
    return image;
  }

  private static List<Path> children(Path directory) throws IOException {
    try (Stream<Path> children = Files.list(directory)) {
      return children.sorted().toList();
    }
  }
}
