"""The methods: plain arrays in, unnamed findings out."""
