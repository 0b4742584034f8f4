/** Works out from the kubelet's checkpoint and the stored pools what to list and to answer. */
package dev.holdfast.boot.plan;
