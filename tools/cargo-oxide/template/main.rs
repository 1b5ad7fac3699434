fn main() -> Result<(), Box<dyn Error>> {
    println!("{:?}", saxpy(2.0, &[1.0, 2.0, 3.0], &[0.5; 3])?);
    Ok(())
}
