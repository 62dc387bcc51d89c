package main

import (
	"net/url"

	"github.com/spf13/cobra"
	"go.etcd.io/etcd/server/v3/embed"
)

func newEtcdCommand() *cobra.Command {
	var dir, client, peer string
	command := &cobra.Command{
		Use:   "etcd",
		Short: "Run a single etcd member that never syncs to disk",
		RunE:  func(*cobra.Command, []string) error { return runEtcd(dir, client, peer) },
	}
	command.Flags().StringVar(&dir, "data-dir", "", "directory for the data")
	command.Flags().StringVar(&client, "client-address", "", "host:port to serve clients on")
	command.Flags().StringVar(&peer, "peer-address", "", "host:port to serve peers on")
	return command
}

func runEtcd(dir, client, peer string) error {
	config := embed.NewConfig()
	config.Dir = dir
	config.UnsafeNoFsync = true
	config.LogLevel = "error"
	config.ListenClientUrls = []url.URL{{Scheme: "http", Host: client}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.ListenPeerUrls = []url.URL{{Scheme: "http", Host: peer}}
	config.AdvertisePeerUrls = config.ListenPeerUrls
	config.InitialCluster = config.InitialClusterFromName(config.Name)

	server, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	defer server.Close()
	return <-server.Err()
}
