// Package labtest tests the lobby through Linux's own NAT, in the network
// namespaces of .ci/natlab.sh. It needs root, iproute2 and nftables, and for one case, coturn.
package labtest
