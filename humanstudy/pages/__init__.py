"""What participants see. These pages use no cookie and no session: the link alone says who is there."""
