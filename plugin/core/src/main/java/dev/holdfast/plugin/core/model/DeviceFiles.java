package dev.holdfast.plugin.core.model;

import java.nio.file.Path;
import java.util.function.UnaryOperator;

/**
 * The directory in which a pool's Allocate writes a file for each device, and that file's name by
 * ID.
 */
public record DeviceFiles(Path directory, UnaryOperator<String> nameOf)
    implements Pool.Attachment {}
