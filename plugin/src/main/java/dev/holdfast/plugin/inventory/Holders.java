package dev.holdfast.plugin.inventory;

import dev.holdfast.common.kubelet.Holding;
import java.io.IOException;
import java.util.List;

/** Asks the kubelet who holds which device. */
public interface Holders {
  List<Holding> list() throws IOException;
}
