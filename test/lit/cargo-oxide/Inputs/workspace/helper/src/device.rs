const OFFSET: u32 = 10;
