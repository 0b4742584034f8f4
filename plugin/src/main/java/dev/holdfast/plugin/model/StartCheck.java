package dev.holdfast.plugin.model;

import java.io.IOException;
import java.util.List;

/**
 * Keeps a container from starting with an answer from before a reboot that is no longer right.
 *
 * @param bootLists whether holdfast-boot still lists the resource
 * @param blocked the pods whose containers may not start, each with the reason
 */
public record StartCheck(Check check, boolean bootLists, List<String> blocked) {
  /** It reads the node's files, and any thread but the event loop may call it. */
  public interface Check {
    /** Fails with a message for the pod's event. */
    void allowStart(List<String> ids) throws IOException;
  }
}
