package dev.holdfast.e2e.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A throw-away, real node and its control plane (tests/e2e/lab/node), with fake hardware and
 * Holdfast's image.
 */
public final class Lab implements AutoCloseable {
  public static final String NODE = "node-1";
  public static final String NEWEST = "1.34.3";
  public static final String DEFAULT_ROOT = "/var/lib/kubelet";

  private final Path directory;
  private final Map<String, String> variables;
  private final String kubeletRoot;
  private FakeHost host;
  private Lab first = this;
  private String name = NODE;
  private final Thread onExit = new Thread(this::down);
  private final UnixRpc rpc = new UnixRpc();

  private Lab(String version, String kubeletRoot) {
    // Short, because a socket's path is; and open to all, because the node's IDs are unprivileged.
    this.directory =
        Unchecked.get(() ->
            Files.setPosixFilePermissions(
                Files.createTempDirectory(Path.of("/tmp"), "hf"),
                PosixFilePermissions.fromString("rwxr-xr-x")));
    this.kubeletRoot = kubeletRoot;
    this.variables =
        Map.of(
            "LAB",
            directory.resolve("n").toString(),
            "K8S_BIN",
            binaries(version),
            "KUBELET_ROOT",
            kubeletRoot);
    this.host = FakeHost.standard(directory.resolve("host"), 4);
    Runtime.getRuntime().addShutdownHook(onExit);
  }

  public static Lab start(String version) {
    return start(version, DEFAULT_ROOT);
  }

  /** {@code kubeletRoot} is the kubelet's --root-dir, under /var/lib. */
  public static Lab start(String version, String kubeletRoot) {
    Lab lab = new Lab(version, kubeletRoot);
    lab.script("up");
    lab.addDeviceNodes();
    lab.load(build().resolve("target/holdfast-image.tar"));
    return lab;
  }

  /**
   * Starts another node in this cluster, which sees the same fake hardware. The number is 2 to 5.
   */
  public Lab join(int number) {
    return join(number, Optional.empty());
  }

  /** The same, but the node has fake hardware of its own, which {@code setUp} may change. */
  public Lab join(int number, Consumer<Lab> setUp) {
    return join(number, Optional.of(setUp));
  }

  private Lab join(int number, Optional<Consumer<Lab>> setUp) {
    Lab worker = new Lab(version(), kubeletRoot);
    worker.first = this;
    worker.name = "node-" + number;
    worker.script("join", directory.resolve("n").toString(), Integer.toString(number));
    worker.addDeviceNodes();
    if (setUp.isPresent()) {
      setUp.get().accept(worker);
      // Every node's pod mounts the first node's path.
      worker.exec(
          "mount", "--bind", worker.host.path("/sys").toString(), host.path("/sys").toString());
    }
    worker.load(build().resolve("target/holdfast-image.tar"));
    worker.startComponent("kubelet");
    return worker;
  }

  /** The name of its Node. */
  public String name() {
    return name;
  }

  /** Restarts the kubelet with these feature gates on, and no others but the lab's own. */
  public void setFeatureGates(String... gates) {
    String on = Stream.of(gates).map(gate -> ", " + gate + ": true").collect(Collectors.joining());
    exec(
        "sed",
        "-i",
        "s/^featureGates:.*/featureGates: {KubeletInUserNamespace: true" + on + "}/",
        "kubelet.yaml");
    new Kubelet(this).restart(false);
  }

  /**
   * The checkout whose image and manifests the node gets: this one, unless HOLDFAST_BUILD names
   * another.
   */
  public static Path build() {
    return Optional.ofNullable(System.getenv("HOLDFAST_BUILD"))
        .map(Path::of)
        .orElseGet(Samples::root);
  }

  /** The kubelet's version: the newest, unless LAB_KUBERNETES names another. */
  public static String version() {
    return System.getenv().getOrDefault("LAB_KUBERNETES", NEWEST);
  }

  /** The 34 of 1.34.3. */
  public static int minor() {
    return Integer.parseInt(version().split("\\.", -1)[1]);
  }

  /**
   * Makes the node as good as new, in a fraction of the time that a start takes. It keeps only its
   * images, and the device nodes that were added.
   */
  public void reset() {
    kubectl("delete daemonsets,deployments,replicasets,jobs,pods --all -A");
    kubectl(
        "delete configmaps -n kube-system --field-selector"
            + " metadata.name!=kube-root-ca.crt,metadata.name!=extension-apiserver-authentication");
    kubectl(
        "delete -A -l app.kubernetes.io/name=holdfast"
            + " serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings");
    // Kubernetes has these from 1.30.
    attempt(
        "",
        "kubectl",
        "delete",
        "--all",
        "validatingadmissionpolicybindings,validatingadmissionpolicies");
    killComponent("kubelet");
    exec(
        "sh",
        "-c",
        "rm -rf /var/lib/holdfast /var/run/cdi /var/run/k8s.cni.cncf.io"
            + " /var/lib/kubelet/device-plugins/* /var/lib/kubelet/plugins_registry/*"
            + " /var/lib/kubelet/device-plugins/.holdfast-boot /opt/holdfast-boot "
            + BootUnit.DIRECTORY);
    Trees.delete(host.root());
    host = FakeHost.standard(host.root(), 4);
    api().send("DELETE", "/api/v1/nodes/" + NODE, "");
    startComponent("kubelet");
    // The node controller lifts its taint once the new Node is Ready.
    Wait.until(
        "the node", () -> !api().get("/api/v1/nodes/" + NODE).get("spec", "taints").isPresent());
    new Events(this).clear();
  }

  public FakeHost host() {
    return host;
  }

  /** A directory that the node can read under the same path. */
  public Path scratch() {
    return directory;
  }

  UnixRpc rpc() {
    return rpc;
  }

  /** Where a path under the node's /var/lib is on this machine. */
  public Path outside(String nodePath) {
    return directory
        .resolve("n/var-lib")
        .resolve(Path.of("/var/lib").relativize(Path.of(nodePath)));
  }

  public Path pluginDir() {
    return outside(DEFAULT_ROOT + "/device-plugins");
  }

  /** The kubelet's --root-dir, on the node. */
  public String kubeletRoot() {
    return kubeletRoot;
  }

  public Path podResourcesSocket() {
    return outside(kubeletRoot + "/pod-resources/kubelet.sock");
  }

  public Path log(String component) {
    return directory.resolve("n/log").resolve(component);
  }

  /** Gives the node a character device for each of the fake host's that it lacks. */
  public void addDeviceNodes() {
    List<String> present = exec("find", "/dev").lines().toList();
    script(
        Stream.concat(
                Stream.of("device"), host.nodes().stream().filter(node -> !present.contains(node)))
            .toArray(String[]::new));
  }

  /** Gives the node a character device with the minor number 5, where all others have 3. */
  public void addDistinctDeviceNode(String path) {
    // An earlier class may have left a bind of /dev/null there. Those binds are peers, so a mount
    // on top of one would cover them all.
    exec("sh", "-c", "umount $0; touch $0 && mount --bind /dev/zero $0", path);
  }

  public void load(Path imageTar) {
    Shell.run(
            variables,
            "",
            List.of("sh", "-c", "\"$0\" import <\"$1\"", scriptPath(), imageTar.toString()))
        .orThrow();
  }

  public void startComponent(String component) {
    script("start", component);
  }

  /**
   * Starts the API server after an outage. The controllers and the scheduler start afresh, because
   * each of their watches would back off for up to a minute, once to connect and once to list
   * again.
   */
  public void restoreControlPlane() {
    startComponent("apiserver");
    Wait.until(
        "the API server", () -> attempt("", "kubectl", "get", "--raw", "/readyz").status() == 0);
    for (String component : List.of("controllers", "scheduler")) {
      killComponent(component);
      startComponent(component);
    }
  }

  public void stopComponent(String component) {
    script("stop", component);
  }

  /** Ends the kubelet, the runtime and every container, and empties /run. */
  public void halt() {
    script("halt");
  }

  public void killComponent(String component) {
    script("kill", component);
  }

  @CanIgnoreReturnValue
  public String exec(String... command) {
    return attempt("", command).orThrow();
  }

  public Shell attempt(String input, String... command) {
    return Shell.run(variables, input, onNode(command));
  }

  /** An HTTP GET from the node. Any error status fails it. */
  public Shell fetch(String address) {
    return attempt("", "timeout", "5", "busybox", "wget", "-qO-", "-Y", "off", "http://" + address);
  }

  /** Starts a command on the node that runs until it is destroyed, with its output in a file. */
  public Process background(Path output, String... command) {
    ProcessBuilder builder =
        new ProcessBuilder(onNode(command))
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder.environment().putAll(variables);
    return Unchecked.get(builder::start);
  }

  /** The words are split at spaces; {@code more} are passed as they are. */
  @CanIgnoreReturnValue
  public String kubectl(String words, String... more) {
    return exec(
        Stream.of(new String[] {"kubectl"}, words.split(" ", -1), more)
            .flatMap(Stream::of)
            .toArray(String[]::new));
  }

  public ApiServer api() {
    return new ApiServer(first.directory.resolve("n/api.sock"));
  }

  public void apply(String manifest) {
    attempt(manifest, "kubectl", "apply", "-f", "-").orThrow();
  }

  /**
   * The node's processes whose command line has this text. Only those can be signalled from here.
   */
  public List<ProcessHandle> processes(String text) {
    long init =
        Long.parseLong(
            Unchecked.get(() -> Files.readString(directory.resolve("n/pid/init"))).strip());
    // ProcessHandle.descendants() and info() would read several files of every process.
    return Unchecked.get(() -> Directories.names(Path.of("/proc"))).stream()
        .filter(pid -> Character.isDigit(pid.charAt(0)) && commandLine(pid).contains(text))
        .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
        .filter(process -> isBelow(init, process))
        // A process can end during the sort, so its start is read only once.
        .map(process -> Map.entry(process, process.info().startInstant().orElse(Instant.MAX)))
        .sorted(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .toList();
  }

  private static String commandLine(String pid) {
    try (InputStream in = new FileInputStream("/proc/" + pid + "/cmdline")) {
      return new String(in.readAllBytes(), UTF_8).replace('\0', ' ');
    } catch (IOException e) {
      // The process has ended.
      return "";
    }
  }

  private static boolean isBelow(long ancestor, ProcessHandle process) {
    return process
        .parent()
        .filter(parent -> parent.pid() == ancestor || isBelow(ancestor, parent))
        .isPresent();
  }

  @Override
  public void close() {
    Runtime.getRuntime().removeShutdownHook(onExit);
    down();
    rpc.close();
  }

  private void down() {
    script("down");
    Trees.delete(directory);
  }

  private List<String> onNode(String... command) {
    return Stream.concat(Stream.of(scriptPath(), "exec"), Stream.of(command)).toList();
  }

  private void script(String... arguments) {
    Shell.run(variables, "", Stream.concat(Stream.of(scriptPath()), Stream.of(arguments)).toList())
        .orThrow();
  }

  private static String scriptPath() {
    return Samples.root().resolve("tests/e2e/lab/node").toString();
  }

  private static String binaries(String version) {
    String own = System.getenv("K8S_BIN");
    if (own != null
        && Shell.must(own + "/kubelet", "--version")
            .contains(" v" + version.substring(0, version.lastIndexOf('.') + 1))) {
      return own;
    }
    return System.getenv().getOrDefault("LAB_TOOLS", "/var/cache/holdfast")
        + "/kubernetes-"
        + version
        + "/bin";
  }
}
