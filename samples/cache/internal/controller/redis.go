package controller

import (
	"context"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	cachev1 "github.com/operatorhost/operatorhost/samples/cache/api/v1"
)

// configure calls each server by its pod's name, and returns the version that they report.
func configure(ctx context.Context, cache *cachev1.Cache) (version string, err error) {
	for i := range cache.Spec.Servers {
		address := fmt.Sprintf("%[1]s-%[2]d.%[1]s.%[3]s.svc:%[4]d", cache.Name, i, cache.Namespace, redisPort)
		if version, err = configureServer(ctx, address, cache.Spec); err != nil {
			return "", fmt.Errorf("%s: %w", address, err)
		}
	}
	return version, nil
}

func configureServer(ctx context.Context, address string, spec cachev1.CacheSpec) (version string, err error) {
	server := redis.NewClient(&redis.Options{Addr: address, MaxRetries: -1})
	defer server.Close()
	if err := server.ConfigSet(ctx, "maxmemory", strconv.FormatInt(spec.MaxMemory.Value(), 10)).Err(); err != nil {
		return "", err
	}
	info := server.InfoMap(ctx, "server")
	return info.Item("Server", "redis_version"), info.Err()
}
