package dev.holdfast.e2e.lab;

import dev.holdfast.testkit.NotifySocket;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Starts holdfast-boot as systemd would, from the unit that the chart has installed. */
public record BootUnit(Lab lab) {
  /** The node cannot write to /etc. */
  public static final String DIRECTORY = "/var/lib/systemd-units";

  /** The words for Helm that turn it on. */
  public static final String ENABLED = "--set boot.enabled=true,boot.unitDir=" + DIRECTORY;

  private static final String MAIN_CLASS = "dev.holdfast.boot.Main";
  private static final int DEFAULT_WEIGHT = 100;

  /** The link that enables it. */
  public Path file() {
    return lab.outside(DIRECTORY + "/multi-user.target.wants/holdfast-boot.service");
  }

  public boolean isRunning() {
    return !lab.processes(MAIN_CLASS).isEmpty();
  }

  public ProcessHandle process() {
    return lab.processes(MAIN_CLASS).getFirst();
  }

  public void awaitExit() {
    Wait.until("holdfast-boot to exit", () -> !isRunning());
  }

  /** Of the last start. */
  public String log() {
    return Unchecked.get(() -> Files.exists(logFile()) ? Files.readString(logFile()) : "");
  }

  /** Holds for the next reboot, after which the init container writes the unit anew. */
  public void setTimeout(String timeout) {
    lab.exec(
        "sed",
        "-i",
        "s/BOOT_TIMEOUT=[^\"]*/BOOT_TIMEOUT=" + timeout + "/",
        DIRECTORY + "/holdfast-boot.service");
  }

  /** Returns once it has told systemd that the kubelet may start. */
  public void startIfEnabled() {
    if (!Files.exists(file())) {
      return;
    }
    String socket = "/var/lib/notify-" + System.nanoTime();
    List<String> command =
        new ArrayList<>(List.of("env", "-i", "PATH=/usr/bin:/bin", "NOTIFY_SOCKET=" + socket));
    values("Environment").forEach(quoted -> command.add(quoted.substring(1, quoted.length() - 1)));
    command.addAll(List.of(values("ExecStart").getFirst().split(" ", -1)));
    try (NotifySocket systemd = new NotifySocket(lab.outside(socket).toString())) {
      Unchecked.run(() ->
          Files.setPosixFilePermissions(
              lab.outside(socket), PosixFilePermissions.fromString("rw-rw-rw-")));
      // In a session of its own, so that it is the node's process and ends with a power cut.
      lab.background(
          logFile(),
          Stream.concat(Stream.of("setsid", "-f"), command.stream()).toArray(String[]::new));
      systemd.awaitReady();
    }
    applyCpuWeight(1);
  }

  /** Applies the unit's CPUWeight, on a node where an ordinary service has this weight. */
  public void applyCpuWeight(double ordinary) {
    for (ProcessHandle process : lab.processes(MAIN_CLASS)) {
      try {
        CpuWeight.set(
            process,
            ordinary * Double.parseDouble(values("CPUWeight").getFirst()) / DEFAULT_WEIGHT);
      } catch (IOException e) {
        // It has had nothing to do and has exited, or this kernel does not weigh sessions.
      }
    }
  }

  private List<String> values(String key) {
    return Unchecked.get(() -> Files.readAllLines(file())).stream()
        .filter(line -> line.startsWith(key + "="))
        .map(line -> line.substring(key.length() + 1))
        .toList();
  }

  private Path logFile() {
    return lab.scratch().resolve("boot.log");
  }
}
