"""What every Gibbs sampler shares: the sweep loop, schedule, priors, counts and inference."""
