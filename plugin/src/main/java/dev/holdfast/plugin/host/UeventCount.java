package dev.holdfast.plugin.host;

/** The kernel's count of devices added, removed, bound and renamed. Empty if it is not mounted. */
record UeventCount() implements HostRead<String> {
  @Override
  public String subject() {
    return "the kernel's count of device events";
  }

  @Override
  public String read(HostFiles files) {
    return files.textIfReadable("/sys/kernel/uevent_seqnum").orElse("");
  }
}
