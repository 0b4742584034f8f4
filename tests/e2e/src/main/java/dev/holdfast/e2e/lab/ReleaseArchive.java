package dev.holdfast.e2e.lab;

import dev.holdfast.common.process.Launch;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Trees;
import java.nio.file.Path;

/** The archive that scripts/build has left, unpacked where the node can read it. */
public record ReleaseArchive(Lab lab, Path home) {
  public static ReleaseArchive unpack(Lab lab) {
    String name = "holdfast-" + Launch.version();
    String arch = System.getProperty("os.arch").replace("aarch64", "arm64");
    Path archive = Samples.root().resolve("target/" + name + "-linux-" + arch + ".tar.gz");
    return new ReleaseArchive(
        lab,
        Trees.unpack(archive, lab.scratch().resolve("archive-" + System.nanoTime())).resolve(name));
  }

  public Helm helm() {
    return new Helm(lab, home.resolve("deploy/chart"));
  }

  /**
   * Runs a command on the node, with the archive's bin on the PATH. The words are split at spaces.
   */
  public Shell run(String words) {
    return lab.attempt(
        "", "sh", "-c", "PATH=$0/bin:$PATH TMPDIR=/run exec $1", home.toString(), words);
  }
}
