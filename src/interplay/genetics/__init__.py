"""What a study of genotypes needs beyond the engine: linkage, relatives, quality checks and replication."""
