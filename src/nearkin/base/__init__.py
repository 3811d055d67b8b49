"""What every other part uses: faults and notices, threads, memory, progress and safe writing."""
