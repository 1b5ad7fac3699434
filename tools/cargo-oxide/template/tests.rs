#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_host() {
        let x: Vec<f32> = (0..1000).map(|i| i as f32).collect();
        let expected: Vec<f32> = x.iter().map(|x| 3.0 * x + 1.0).collect();
        assert_eq!(saxpy(3.0, &x, &[1.0; 1000]).unwrap(), expected);
    }
}
