"""What every narrator uses: the page being told, its names and phrases, and checked relations."""
