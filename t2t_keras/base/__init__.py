"""What every package uses: errors, files, progress and the registry of plug-ins."""
